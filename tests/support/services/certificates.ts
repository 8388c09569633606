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
