"""An authority, a host's and a user's certificate, and a proxy as `voms-proxy-init` makes it."""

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
