"""`python weblate_client.py URL KEY SOURCE...` asks a server through Weblate's own class."""

import json
import sys
from unittest.mock import MagicMock

import django
from django.conf import settings

settings.configure(SITE_DOMAIN="localhost", ENABLE_HTTPS=False)
django.setup()
# These need a whole Weblate site, and have no part in a request.
for name in ("checks.utils", "lang.models", "machinery.forms", "utils.errors"):
    sys.modules[f"weblate.{name}"] = MagicMock()

from weblate.machinery.libretranslate import LibreTranslateTranslation  # noqa: E402 (It needs the settings.)

url, key, *sources = sys.argv[1:]
engine, texts = LibreTranslateTranslation({"url": url, "key": key}), {}
engine.validate_settings()
for target in ("es", "de"):
    texts[target] = None
    if engine.is_supported("en", target):
        found = engine.download_multiple_translations("en", target, [(source, None) for source in sources])
        texts[target] = [found[source][0]["text"] for source in sources]
print(json.dumps(texts))
