from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from corpus import corpora, jobs, releases
from corpus.errors import Refusal
from corpus.management.base import EarmarkCommand
from corpus.management.console import count, duration, note, progress_bar
from corpus.models import Corpus, Release, Tier
from corpus.releases import downloads, drafts, figures
from corpus.text.written import clean

MAX_LICENCE = Corpus._meta.get_field("licence").max_length or 0


class Command(EarmarkCommand):
    help = "Publish a version of a corpus. Later corrections never change it."
    example = "release talks 1.0 --licence CC-BY-4.0"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="CORPUS")
        parser.add_argument("label", metavar="VERSION")
        step = parser.add_mutually_exclusive_group()
        step.add_argument("--draft", action="store_true", help="build and check it, and stop")
        step.add_argument("--publish", action="store_true", help="publish the draft as it is")
        parser.add_argument(
            "--tier", choices=Tier.values, default="weak", help="the lowest that goes in"
        )
        parser.add_argument("--licence", help="make this the corpus's licence first")
        parser.add_argument("--ignore-imported-splits", action="store_true")
        parser.add_argument(
            "--drop-leaks", action="store_true", help="leave out dev and test audio that leaks"
        )
        parser.add_argument(
            "--access", choices=Release.Access.values, default="admins", help="who may download"
        )

    def handle(self, name: str, label: str, **options: Any) -> None:
        corpus = corpora.named(name)
        release = drafts.unpublished(corpus)
        licence = clean(options["licence"] or "")
        if licence and options["publish"]:
            raise Refusal("A draft's licence is fixed. Give --licence when drafting.")
        if len(licence) > MAX_LICENCE:
            raise Refusal(f"--licence takes a name of up to {MAX_LICENCE} characters.")
        if not options["publish"]:
            rules = releases.Rules(
                options["tier"], not options["ignore_imported_splits"], options["drop_leaks"]
            )
            release = self.build(corpus, label, rules, licence)
        elif not release or release.version != label:
            raise Refusal(f"{name} has no draft of {label!r}. Make one with --draft.")
        if blockers := drafts.blockers(release):
            raise Refusal("\n".join(blockers))
        if not options["draft"]:
            releases.publish(release)
            downloads.share(release, options["access"])
        self.describe(release)

    def build(self, corpus: Corpus, version: str, rules: releases.Rules, licence: str) -> Release:
        with progress_bar(lambda: ("Checking imported audio", 0, 0)):
            jobs.run_all(corpus=corpus, kind__in=["check_audio", "takedown"])
        with transaction.atomic():  # a version that is refused changes no licence
            if licence:
                corpus.licence = licence
                corpus.save(update_fields=["licence"])
            release = releases.draft(corpus, version, rules)
        job = corpus.jobs.filter(pk=release.job_id or 0).values_list("done", "total")
        with progress_bar(lambda: ("Building", *job.get())):
            return drafts.wait_for(release)

    def describe(self, release: Release) -> None:
        held, rates = figures.of(release), release.facts["error_rates"]
        for caution in drafts.cautions(release, held):
            note(caution)
        if not release.facts["licence"]:
            note("Here a licence is set with an option, such as `--licence CC-BY-4.0`.")
        write = self.stdout.write
        write(
            f"{'Released' if release.is_published else 'Drafted'} {release.corpus.name} "
            f"{release.version}: {count(release.segments, 'segment')} "
            f"({duration(release.duration_ms)}), {release.settled_segments:,} settled by people"
        )
        left_out = {f"left out, {reason}": amount for reason, amount in held.left_out.items()}
        for part, (segments, ms) in (held.splits | left_out).items():
            write(f"  {part}: {count(segments, 'segment')} ({duration(ms)})")
        if before := release.previous():
            changes = (
                "{added:,} added, {removed:,} removed, {corrected:,} with new text, "
                "{otherwise:,} changed otherwise"
            )
            write(f"  since {before.version}: {changes.format(**release.facts['changes'])}")
        if rate := rates["all"]:
            write("  estimated WER: {percent:.1f}% ({low:.1f}-{high:.1f}%)".format(**rate))
        else:
            write(f"  WER not known: {rates['audits']} audits of the {rates['needed']} needed")
