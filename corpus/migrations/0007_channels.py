from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("corpus", "0006_settled_index")]

    operations = [
        migrations.AddField(
            model_name="recording", name="channel", field=models.SmallIntegerField(null=True)
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(
                condition=models.Q(("channel__isnull", False)),
                fields=["corpus", "location"],
                name="recording_channels",
            ),
        ),
    ]
