"""An authority, a host's and a user's certificate, and a proxy as `voms-proxy-init` makes it."""

import base64
import json
import subprocess

from support.paths import PEERS

OPENSSL = PEERS / "bin" / "openssl"

_EXTENSIONS = """
[host]
subjectAltName = IP:127.0.0.1, DNS:localhost
[user]
keyUsage = critical, digitalSignature, keyEncipherment
basicConstraints = critical, CA:false
[proxy]
keyUsage = critical, digitalSignature, keyEncipherment
proxyCertInfo = critical, language:id-ppl-inheritAll
"""
_CHAIN = [
    ("host", "/O=Test/CN=localhost", "ca"),
    ("user", "/O=Test/CN=User", "ca"),
    ("proxy", "/O=Test/CN=User/CN=1234", "user"),
]


def make(folder):
    """Writes `NAME.pem` and `NAME.key` for each, `x509up`, and the user's key as `locked.key`."""

    def openssl(arguments):
        subprocess.run([OPENSSL, *arguments.split()], cwd=folder, check=True, capture_output=True)

    (folder / "extensions").write_text(_EXTENSIONS)
    new = "req -newkey rsa:2048 -nodes"
    openssl(
        f"{new} -x509 -keyout ca.key -out ca.pem -subj /O=Test/CN=CA -addext keyUsage=keyCertSign"
    )
    for serial, (name, subject, issuer) in enumerate(_CHAIN, 1232):
        openssl(f"{new} -keyout {name}.key -out request -subj {subject}")
        openssl(
            f"x509 -req -in request -CA {issuer}.pem -CAkey {issuer}.key -set_serial {serial}"
            f" -extfile extensions -extensions {name} -out {name}.pem"
        )
    openssl("pkey -in user.key -aes256 -passout pass:test -out locked.key")
    parts = ("proxy.pem", "proxy.key", "user.pem")
    (folder / "x509up").write_text("".join((folder / name).read_text() for name in parts))


def _encoded(content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


def public_keys(folder):
    """The JWKS of an issuer that signs with the authority's key."""
    command = [OPENSSL, "rsa", "-in", folder / "ca.key", "-noout", "-modulus"]
    modulus = bytes.fromhex(subprocess.check_output(command, text=True).partition("=")[2])
    key = {"kty": "RSA", "alg": "RS256", "kid": "own", "e": "AQAB", "n": _encoded(modulus)}
    return json.dumps({"keys": [key]}).encode()


def token(folder, **claims):
    signed = f"{_encoded({'alg': 'RS256', 'typ': 'JWT', 'kid': 'own'})}.{_encoded(claims)}"
    command = [OPENSSL, "dgst", "-sha256", "-sign", folder / "ca.key"]
    return f"{signed}.{_encoded(subprocess.check_output(command, input=signed.encode()))}"
