// Self-signed certificates for a test's server.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "./server.mjs";

/** Returns the paths `cert` and `key`, and the certificate itself as `ca`. */
export function makeCertificate(names = "IP:127.0.0.1") {
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(tempDir(), name));
  const options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test";
  const rest = ["-addext", `subjectAltName=${names}`, "-out", cert, "-keyout", key];
  execFileSync("openssl", [...options.split(" "), ...rest], { stdio: "pipe" });
  return { cert, key, ca: readFileSync(cert) };
}
