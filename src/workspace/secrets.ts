/** What a model, a log or a page sees in place of a secret. */
export const MASK = '[masked secret]';

const SHORTEST_SECRET = 6;

/** `NAME=value`, `name: value` and `"name": "value"`, as in env, YAML, TOML and JSON files. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*[=:](?!\/\/)[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s{[][^\r\n]*))/g;
const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s/]+)@/g;
const CONNECTION_PASSWORD = /[;&?](?:password|pwd)=([^\s;&"']+)/gi;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)-----END/g;
const LONG_TOKEN = /[\w+=-]{20,}/g;

const SECRET_NAME =
  /secret|passw|passphrase|token|credential|salt|key(_|$)|(^|_)(pass|pwd?|pin|auth)$/i;
/** Names such as `TOKEN_TTL` and `KEY_FILE` describe a secret and do not hold one. */
const DESCRIPTIVE_NAME =
  /(url|uri|host|path|file|dir|name|type|mode|ttl|length|size|prefix|header|provider|region|algorithm|expiry|expires_in|timeout|tokens|(sort|cache|primary|partition|storage)_?key)$/i;
/** Hiding these would garble ordinary code and hide nothing. */
const ORDINARY_VALUE =
  /^(development|production|staging|test(ing)?|localhost|default|example|disabled|enabled|required|optional|undefined|password|secret|changeme|postgres(ql)?|mongodb|public|private|\$\{?\w+\}?)$/i;

/** The secret values in the text of a configuration or key file. */
export function findSecrets(text: string): string[] {
  const found: string[] = [];

  for (const [, name = '', double, single, bare = ''] of text.matchAll(ASSIGNMENT)) {
    if (!SECRET_NAME.test(name) || DESCRIPTIVE_NAME.test(name)) continue;

    const value = double ?? single ?? bare.replace(/\s+#.*/, '');
    found.push(...value.split(/\r?\n|\\n/).filter((line) => !line.startsWith('-----')));
  }

  for (const pattern of [URL_PASSWORD, CONNECTION_PASSWORD]) {
    for (const [, password = ''] of text.matchAll(pattern)) found.push(password);
  }
  for (const [, body = ''] of text.matchAll(PRIVATE_KEY)) found.push(...body.split(/\s|\\n/));

  const values = text.replace(/^[\w \t]+=(?=[^=\r\n])/gm, '');
  found.push(...(values.match(LONG_TOKEN) ?? []).filter(looksRandom));

  return found
    .map((value) => value.trim())
    .filter((value) => value.length >= SHORTEST_SECRET && !ORDINARY_VALUE.test(value));
}

export class Secrets {
  readonly #values = new Set<string>();
  #pattern: RegExp | undefined;

  learn(text: string): void {
    const known = this.#values.size;
    for (const value of findSecrets(text)) {
      this.#values.add(value).add(JSON.stringify(value).slice(1, -1));
    }
    if (this.#values.size === known) return;

    // Longest first, so that a secret which contains another is hidden whole.
    const values = [...this.#values].sort((a, b) => b.length - a.length);
    const literals = values.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    // Matching the mask itself keeps a second pass from changing it.
    this.#pattern = new RegExp([MASK.replace(/[[\]]/g, '\\$&'), ...literals].join('|'), 'g');
  }

  /** Whether `text` may have been copied from masked output, and so lacks the real value. */
  isMasked(text: string): boolean {
    return this.#values.size > 0 && text.includes(MASK);
  }

  mask(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, MASK) : text;
  }
}

/** Generated keys have a long run that mixes letters and digits. Names and versions do not. */
function looksRandom(token: string): boolean {
  return token
    .split(/[-_]/)
    .some((run) => run.length >= 16 && (run.match(/\d[a-z]|[a-z]\d/gi) ?? []).length >= 2);
}
