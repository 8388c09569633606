/** Libraries and remote servers echo what they were given, so every message passes through `redact` on its way out. */

// Anything shorter would garble ordinary words, and show the secret by where the gaps fall.
const MIN_SECRET_LENGTH = 4;

const secrets = new Set<string>();

export function keepSecret(secret: string): string {
  if (secret.length >= MIN_SECRET_LENGTH) secrets.add(secret).add(encodeURIComponent(secret));
  return secret;
}

export function redact(text: string): string {
  for (const secret of secrets) text = text.replaceAll(secret, "***");
  return text;
}
