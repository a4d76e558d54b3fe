import lxml.html
import pytest

from corpus import accounts, jobs, policy
from corpus.models import Corpus, Role
from tests import crowd, make
from tests.browsing import client_of

POLICY = "/c/talks/policy/"


@pytest.fixture
def client(corpus):
    return client_of(make.member(corpus, "ada", Role.ADMIN).user)


def test_a_title_is_all_that_a_new_corpus_needs(db):
    client = client_of(accounts.site_admin())
    places = [client.post("/new/", {"title": t}).url for t in ("Sea Talks", "Sea talks", "حكايات")]
    assert places == [f"/c/{name}/add-data/" for name in ("sea-talks", "sea-talks-2", "corpus")]
    assert policy.of(Corpus.objects.first()) == policy.Policy()


def test_a_new_corpus_takes_its_language_dialects_review_and_models(db):
    given = {"title": "T", "language": "AR_eg", "dialects": "a، b", "review": "careful"}
    client_of(accounts.site_admin()).post("/new/", given | {"model": "openai/whisper-small"})
    corpus = Corpus.objects.get()
    assert (corpus.language, corpus.dialects) == ("ar-eg", ["a", "b"])
    assert policy.of(corpus) == policy.Policy(model="openai/whisper-small", spot_checks=100)


@pytest.mark.parametrize("bad", [{"name": "talks"}, {"language": "english!"}, {"model": "/"}])
def test_a_bad_field_creates_nothing(corpus, bad):
    page = client_of(accounts.site_admin()).post("/new/", {"title": "T"} | bad)
    assert list(page.context["form"].errors) == list(bad)


def test_only_the_sites_admin_creates_corpora(client):
    assert client.post("/new/", {"title": "T"}).status_code == 403


def test_a_dialect_overrides_a_rule_and_an_empty_field_restores_it(client, corpus):
    Corpus.objects.update(dialects=["Gulf"])
    client.post(POLICY, {"min_seconds": "2", "published_from": "2020-01-31"})
    client.post(f"{POLICY}?dialect=Gulf", {"min_seconds": "0"})
    corpus.refresh_from_db()
    assert [policy.of(corpus, d).min_seconds for d in ("", "Gulf")] == [2, 0]
    client.post(f"{POLICY}?dialect=Gulf", {})
    corpus.refresh_from_db()
    assert policy.of(corpus, "Gulf") == policy.Policy(min_seconds=2, published_from="2020-01-31")


def test_a_model_is_a_hub_name_or_a_folder_in_an_import_root(client, settings, tmp_path):
    settings.IMPORT_ROOTS = [tmp_path / "root"]
    (tmp_path / "root" / "model").mkdir(parents=True)
    (tmp_path / "root" / "link").symlink_to(tmp_path)

    def is_taken(name):
        return client.post(POLICY, {"second_model": name}).status_code == 302

    assert is_taken("openai/whisper-small") and is_taken(tmp_path / "root" / "model")
    outside = [tmp_path, tmp_path / "root" / "link", "~/model", "../model", "corpus/models"]
    assert not any(map(is_taken, outside))


def test_a_folder_that_was_set_from_a_shell_may_stay(client, tmp_path):
    Corpus.objects.update(model=str(tmp_path))
    assert client.post(POLICY, {"model": tmp_path, "max_loop": 3}).status_code == 302


def test_a_new_model_labels_unsettled_segments_again_if_asked(client, corpus):
    make.labelled(corpus, "some words")
    client.post(POLICY, {"model": "a/b", "second_model": "c/d", "relabel": "on"})
    jobs.run_all(kind="change_models")
    assert {"label", "second_opinion"} <= {*corpus.jobs.values_list("kind", flat=True)}


def test_review_rules_decide_when_a_moderator_is_called(client, corpus):
    client.post(POLICY, {"max_skips": 1})
    [segment] = make.labelled(corpus, "some words")
    crowd.on(segment, make.member(corpus), kind="skip")
    assert crowd.latest(segment).status == "disputed"


def test_a_page_that_was_left_open_changes_only_what_was_edited(client, corpus):
    page = lxml.html.fromstring(client.get(POLICY).content)
    policy.change(corpus, {"model": "meanwhile/promoted"})
    shown = {name: value or "" for name, value in page.forms[-1].fields.items()}
    client.post(POLICY, shown | {"min_seconds": "3"})
    rules = policy.of(Corpus.objects.get())
    assert (rules.model, rules.min_seconds) == ("meanwhile/promoted", 3)
