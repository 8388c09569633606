import { contractSuite, partnerIn } from "../suites/contract.ts";
import { startAsyncssh } from "../support/services/asyncssh.ts";
import { startMinio } from "../support/services/minio.ts";
import { startOpenssh } from "../support/services/openssh.ts";
import { scratchFolder } from "../support/services/process.ts";
import { startProftpd } from "../support/services/proftpd.ts";
import { startPureFtpd } from "../support/services/pure-ftpd.ts";
import { startVsftpd } from "../support/services/vsftpd.ts";

const SERVERS = {
  "OpenSSH": () => startOpenssh(),
  "asyncssh": () => startAsyncssh(),
  "ProFTPD's SFTP": () => startProftpd("sftp"),
  "ProFTPD's FTP": () => startProftpd("ftp"),
  "ProFTPD's FTPS": () => startProftpd("ftps"),
  "vsftpd's FTP": () => startVsftpd(),
  "vsftpd's FTPS": () => startVsftpd({ tls: "explicit" }),
  "Pure-FTPd": () => startPureFtpd("--displaydotfiles"),
};

for (const [name, start] of Object.entries(SERVERS)) {
  Deno.test(`the contract on ${name}`, async (t) => {
    await using service = await start();
    await contractSuite(t, service.server, partnerIn(service.root, service.share));
  });
}

Deno.test("the contract on a folder", async (t) => {
  await using stack = new AsyncDisposableStack();
  const root = await scratchFolder(stack, "contract");
  await contractSuite(t, { url: `file:${root}` }, partnerIn(root));
});

Deno.test("the contract on MinIO", async (t) => {
  await using minio = await startMinio();
  const bucket = await minio.createBucket();
  await contractSuite(t, bucket.server, bucket);
});
