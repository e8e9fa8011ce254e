"""A private CA and a server's certificate, made by openssl."""

import subprocess

from tests.support.toolchains import require


def make_certificates(folder, name="localhost"):
    """The paths of the CA, the certificate and its key."""
    require("openssl")
    new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]
    authority = ["-subj", "/CN=Test CA", "-keyout", "ca.key", "-out", "ca.pem", "-addext", "keyUsage=keyCertSign"]
    server = ["-subj", f"/CN={name}", "-keyout", "key.pem", "-out", "cert.pem", "-CA", "ca.pem", "-CAkey", "ca.key"]
    server += ["-addext", f"subjectAltName=DNS:{name}", "-addext", "basicConstraints=CA:FALSE"]
    for flags in authority, server:
        subprocess.run([*new, *flags], cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem", folder / "cert.pem", folder / "key.pem"
