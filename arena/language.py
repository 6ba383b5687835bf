"""The language of what users read. Machine-readable output never passes through here."""

import gettext

_ = gettext.translation("arena", fallback=True).gettext
