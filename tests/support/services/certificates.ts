import { findProgram, HOST, run } from "./process.ts";

export interface Certificates {
  caFile: string;
  certificateFile: string;
  keyFile: string;
}

/** A throwaway certificate authority in `folder`, and a server certificate from it for the given names. */
export async function makeCertificates(folder: string, names = `DNS:localhost,IP:${HOST}`): Promise<Certificates> {
  const [caFile, caKeyFile, certificateFile, keyFile] = ["ca.pem", "ca.key", "server.pem", "server.key"]
    .map((name) => `${folder}/${name}`);
  const issue = [findProgram("openssl", "openssl"), "req", "-x509", "-days", "2", "-noenc", "-newkey", "rsa:2048"];
  await run([...issue, "-subj", "/CN=filehub test authority", "-keyout", caKeyFile, "-out", caFile]);
  await run([
    ...issue,
    ...["-subj", "/CN=filehub test server", "-keyout", keyFile, "-out", certificateFile],
    ...["-CA", caFile, "-CAkey", caKeyFile],
    ...["-addext", `subjectAltName=${names}`, "-addext", "basicConstraints=critical,CA:FALSE"],
  ]);
  return { caFile, certificateFile, keyFile };
}

/** What `openssl req -x509` makes by default, which calls itself an authority. The fingerprint is openssl's own. */
export async function makeSelfSigned(folder: string, name = "self-signed", ...options: string[]) {
  const [certificateFile, keyFile] = [`${folder}/${name}.pem`, `${folder}/${name}.key`];
  const openssl = findProgram("openssl", "openssl");
  const request = ["req", "-x509", "-noenc", "-newkey", "rsa:2048", "-subj", "/CN=partner", ...options];
  await run([openssl, ...request, "-keyout", keyFile, "-out", certificateFile]);
  const printed = await run([openssl, "x509", "-in", certificateFile, "-noout", "-fingerprint", "-sha256"]);
  return { certificateFile, keyFile, fingerprint: `SHA256:${printed.split("=")[1].trim()}` };
}
