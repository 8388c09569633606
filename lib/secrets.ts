/** Libraries and remote servers echo what they were given, so every message passes through `redact` on its way out. */

// Anything shorter would garble ordinary words, and show the secret by where the gaps fall.
const MIN_SECRET_LENGTH = 4;

class Masks {
  #forms = new Set<string>();

  add(secret: string): void {
    if (secret.length < MIN_SECRET_LENGTH) return;
    for (const form of echoesOf(secret)) this.#forms.add(form);
  }

  /** The longest go first, so that a secret inside another leaves none of the other showing. */
  static apply(text: string, ...masks: Masks[]): string {
    const found = masks.flatMap((mask) => [...mask.#forms.values().filter((form) => text.includes(form))]);
    return found.sort((a, b) => b.length - a.length).reduce((masked, form) => masked.replaceAll(form, "***"), text);
  }
}

const secrets = new Masks();
const sentValues = new Masks();

/** Masks a password, key or token in every message. */
export function keepSecret(secret: string): string {
  secrets.add(secret);
  return secret;
}

/**
 * For what we send to a web service and may be a credential, such as a header's value. It is masked in the service's
 * answers only, since it may as well be an ordinary word.
 */
export function keepOutOfAnswers(value: string): string {
  sentValues.add(value);
  return value;
}

export function redact(text: string): string {
  return Masks.apply(text, secrets);
}

export function redactAnswer(text: string): string {
  return Masks.apply(text, secrets, sentValues);
}

/** As it is, and as it would stand in a URL, a form, JSON or markup. */
function echoesOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  return [
    secret,
    encodeURIComponent(secret.toWellFormed()),
    String(new URLSearchParams({ "": secret })).slice(1),
    json,
    json.replaceAll("/", "\\/"),
    json.replace(/[&<>]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`),
    secret.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
  ];
}
