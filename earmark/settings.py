"""Every setting comes from the environment and has a safe default; see docs/settings.md."""

import re
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from corpus.store import is_remote, place
from earmark import home

env = environ.Env()

HOME = home.prepare()
PACKAGE = Path(__file__).resolve().parent
# A checkout keeps templates/ and static/ at its top; the wheel has them inside this package.
ASSETS = PACKAGE.parent if (PACKAGE.parent / "manage.py").exists() else PACKAGE

DEBUG = env.bool("EARMARK_DEBUG", default=False)
SECRET_KEY = env.str("EARMARK_SECRET_KEY", default="") or home.secret_key()

# Addresses

PUBLIC_URL = env.str("EARMARK_PUBLIC_URL", default="").rstrip("/")
if PUBLIC_URL and not re.fullmatch(r"https?://[^/\s?#]+", PUBLIC_URL):
    raise ImproperlyConfigured(
        f"EARMARK_PUBLIC_URL is {PUBLIC_URL!r}. Give one like https://speech.example.org, no path."
    )
SITE_URL = PUBLIC_URL or home.last_address()  # links that are handed out begin with this
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", urlsplit(SITE_URL).hostname or ""]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []

# Security; see docs/security.md

try:
    TRUSTED_PROXIES = [
        ip_network(network.strip())
        for network in env.list("EARMARK_TRUSTED_PROXIES", default=[])
        or (["127.0.0.1", "::1"] if PUBLIC_URL else [])
    ]
except ValueError as error:
    raise ImproperlyConfigured(f"EARMARK_TRUSTED_PROXIES: {error}.") from error
HTTPS = PUBLIC_URL.startswith("https:")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = HTTPS
SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = HTTPS
SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
# Browsers' preload lists take months to leave, so joining them is for the domain's owner to choose.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
SESSION_COOKIE_AGE = 90 * 24 * 3600
SESSION_COOKIE_NAME = "earmark_session"
SESSION_ENGINE = "corpus.session_store"

REQUESTS_PER_MINUTE = env.int("EARMARK_REQUESTS_PER_MINUTE", default=1200)
LEASES_PER_MINUTE = env.int("EARMARK_LEASES_PER_MINUTE", default=300)
UPLOAD_GB_PER_DAY = env.int("EARMARK_UPLOAD_GB_PER_DAY", default=100)
CACHES = {  # of each process, for the tries that it has drawn from those limits
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    }
}

REQUIRE_TWO_FACTOR = env.bool("EARMARK_REQUIRE_TWO_FACTOR", default=False)

if EMAIL_URL := env.str("EARMARK_EMAIL_URL", default=""):
    if not re.fullmatch(r"smtp(\+tls|\+ssl)?://\S+:\d+/?", EMAIL_URL):
        raise ImproperlyConfigured(
            "EARMARK_EMAIL_URL should be like smtp+tls://USER:PASSWORD@HOST:587."
        )
    globals().update(environ.Env.email_url_config(EMAIL_URL))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = (
    env.str("EARMARK_EMAIL_FROM", default="") or f"Earmark <earmark@{urlsplit(SITE_URL).hostname}>"
)

OIDC_ISSUER = env.str("EARMARK_OIDC_ISSUER", default="")
OIDC_CLIENT_ID = env.str("EARMARK_OIDC_CLIENT_ID", default="")
OIDC_CLIENT_SECRET = env.str("EARMARK_OIDC_CLIENT_SECRET", default="")
OIDC_NAME = env.str("EARMARK_OIDC_NAME", default="") or urlsplit(OIDC_ISSUER).hostname
if OIDC_ISSUER and not (
    OIDC_CLIENT_ID
    and re.match(r"https://|http://(localhost|127\.0\.0\.1)(:\d+)?(/|$)", OIDC_ISSUER)
):
    raise ImproperlyConfigured(
        "EARMARK_OIDC_ISSUER should be an https:// address, and needs EARMARK_OIDC_CLIENT_ID."
    )

# Storage

DATABASES: dict[str, dict[str, Any]] = {
    "default": environ.Env.db_url_config(url)
    if (url := env.str("DATABASE_URL", default=""))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "earmark.sqlite3"}
}
if "ENGINE" not in DATABASES["default"]:
    raise ImproperlyConfigured("DATABASE_URL should be like postgres://USER:PASSWORD@HOST/NAME.")
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A transaction that reads and then writes fails at once unless it began as a writer.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # FULL: an answer that was acknowledged survives a power cut.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 10,
        "prepare_threshold": 1,  # for corpus.prepared: the second time that a query is run
        # Each side notices in 30 s that the other's machine is gone. Linux would take two hours,
        # and for so long a dead worker would keep its locks.
        **{"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3},
        "options": "-c tcp_keepalives_idle=15 -c tcp_keepalives_interval=5 "
        "-c tcp_keepalives_count=3 "
        "-c jit=off",  # in a large corpus it compiles for longer than the query runs
    } | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# What every machine shares: a folder, or s3://bucket/prefix. See corpus/store.
STORE = place(env.str("EARMARK_STORAGE_URL", default="") or HOME).expanduser()
if not (is_remote(STORE) and STORE.parts[1:]) and STORE.root != "/":
    raise ImproperlyConfigured("EARMARK_STORAGE_URL should be s3://BUCKET/PREFIX or a full path.")
S3 = {
    option: value
    for option, name in {
        "endpoint": "EARMARK_S3_ENDPOINT",
        "region": "AWS_REGION",
        "access_key_id": "AWS_ACCESS_KEY_ID",
        "secret_access_key": "AWS_SECRET_ACCESS_KEY",
    }.items()
    if (value := env.str(name, default=""))
}
S3_MACHINE_ROLE = env.bool("EARMARK_S3_MACHINE_ROLE", default=False)
MEDIA_ROOT = STORE / "audio"
UPLOAD_ROOT = STORE / "uploads"
DOWNLOAD_ROOT = STORE / "downloads"
ALIGNMENT_CACHE = STORE / "cache" / "alignment"
BACKED_UP = ["audio", "models", "uploads"]  # the store's folders that cannot be made again
BACKUP_PASSPHRASE = env.str("EARMARK_BACKUP_PASSPHRASE", default="")
# The folders and buckets that pages may import from. Every worker must be able to read them.
IMPORT_ROOTS = [place(root).expanduser() for root in env.list("EARMARK_IMPORT_ROOTS", default=[])]

# What each machine keeps for itself
SCRATCH_ROOT = HOME / "cache" / "scratch"
STORE_CACHE = HOME / "cache" / "store"
BOOK_CACHE = HOME / "cache" / "books"
MODEL_CACHE = Path(env.str("EARMARK_MODEL_CACHE", default=str(HOME / "cache" / "models")))
TRAINING_ROOT = Path(env.str("EARMARK_TRAINING_FOLDER", default=str(HOME / "cache" / "training")))
CLIP_CACHE = HOME / "cache" / "clips"
CLIP_CACHE_BYTES = env.int("EARMARK_CLIP_CACHE_MB", default=1024) * 2**20

# Background work

BROKER_URL = env.str("EARMARK_BROKER_URL", default="")
JOB_LEASE_SECONDS = env.float("EARMARK_JOB_LEASE_SECONDS", default=30)
JOB_SENDER = "earmark.celery.send"
RELEASES_IN_REVIEW = "review.releases"  # audits and credits, which corpus may not import
# kind: (the function that does it, its queue, its rank: lower goes first)
JOB_KINDS = {
    "takedown": ("corpus.releases.takedown.erase", "default", 5),
    "hold_out": ("corpus.releases.held_out.run", "default", 10),
    "release": ("corpus.releases.building.build", "default", 10),
    "download": ("pipeline.export.download.prepare", "default", 10),
    "ingest": ("pipeline.ingest.background.run", "default", 20),
    "check_audio": ("pipeline.ingest.checks.run", "default", 40),
    "count_texts": ("pipeline.selection.count_texts", "default", 30),
    "reselect": ("pipeline.selection.reselect", "default", 30),
    "index": ("corpus.search.index.complete", "default", 25),
    "act_on_matches": ("corpus.explorer.act_on_matches", "default", 15),
    "recount": ("corpus.releases.drafts.recount", "default", 20),
    "apply_fix": ("corpus.fixes.make", "default", 15),
    "undo_fix": ("corpus.fixes.unmake", "default", 15),
    "change_models": ("pipeline.relabel.follow_models", "default", 45),
    "propose_fixes": ("pipeline.fixing.propose_likely", "default", 25),
    "check_fix": ("pipeline.fixing.check", "models", 25),
    "detect_language": ("pipeline.language.detect", "models", 0),
    "align_text": ("pipeline.alignment.job.align", "models", 50),
    "label": ("pipeline.label.label", "models", 50),
    "score": ("pipeline.assess.score", "models", 20),
    "align": ("pipeline.assess.align", "models", 55),
    "second_opinion": ("pipeline.assess.second_opinion", "models", 70),
    "train": ("pipeline.learning.job.train", "models", 95),
    "resettle": ("review.settle.resettle", "default", 15),
    "reconsider": ("review.settle.reconsider", "default", 15),
    "rank": ("review.ranking.rank", "default", 30),
    "learn": ("review.ranking.learn", "default", 35),
    "weigh_import": ("review.importing.weigh", "default", 80),
    "rerank": ("review.ranking.rerank", "default", 90),
}
# However many workers there are, a corpus runs one job of each of these kinds at a time.
JOBS_ONE_AT_A_TIME = set(
    "change_models hold_out index learn propose_fixes release reselect takedown".split()
)
JOBS_AFTER = {"weigh_import": ["label"]}  # kind: those that the corpus must be done with first

# Django

INSTALLED_APPS = [
    "earmark",
    "corpus",
    "review",
    "pipeline",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
]
MIDDLEWARE = [
    "earmark.monitoring.middleware.Middleware",
    "earmark.proxy.Middleware",
    "django.middleware.security.SecurityMiddleware",
    "earmark.assets.Middleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "corpus.views.two_factor.Middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "corpus.views.outages.Middleware",
]
ROOT_URLCONF = "earmark.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "django.template.context_processors.i18n",
                "django.template.context_processors.request",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "earmark.assets.Storage"},
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "media-src": [SELF, "blob:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "earmark.api.schema.Described"}  # imported on demand

AUTH_USER_MODEL = "corpus.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign_in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ar", "العربية")]
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = env.str("EARMARK_TIME_ZONE", default="UTC")

# Monitoring; see docs/operation.md

METRICS_TOKEN = env.str("EARMARK_METRICS_TOKEN", default="")
LOG_FORMAT = env.str("EARMARK_LOG_FORMAT", default="") or "text"
if LOG_FORMAT not in ("text", "json"):
    raise ImproperlyConfigured(f"EARMARK_LOG_FORMAT is {LOG_FORMAT!r}. Choose text or json.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"class": "corpus.logs.TextFormatter"},
        "json": {"class": "corpus.logs.JsonFormatter"},
    },
    "handlers": {
        "stderr": {"class": "corpus.management.console.LogHandler", "formatter": LOG_FORMAT}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "corpus": {"level": "INFO"},
        "earmark": {"level": "INFO"},
        "pipeline": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
