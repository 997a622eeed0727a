"""Made-up secrets. They are put together here, so that no scanner finds one in the repository."""

import base64
import random
import string

_chance = random.Random(13)


def letters(count, alphabet=string.ascii_letters + string.digits):
    return "".join(_chance.choices(alphabet, k=count))


KEY_LINES = [base64.b64encode(_chance.randbytes(size)).decode() for size in (48, 48, 48, 10)]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----\n"])
TOKEN = "ghp" + "_" + letters(36)
