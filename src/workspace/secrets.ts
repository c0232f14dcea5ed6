/** What a model, a log or a page sees in place of a secret. */
export const MASK = '[masked secret]';

/** A shorter value occurs in ordinary text, so a short password is hidden only after its name. */
const SHORTEST_SECRET = 6;
const SHORTEST_PASSWORD = 3;
const PASSWORD_LABEL = /(pass(word|wd|phrase)?|pwd?|pin|secret)\W*$|^:\/\//i;

/**
 * `NAME=value`, `name: value`, `"name": "value"`, `'name' => 'value'` and `define('NAME', 'value')`.
 * The value is only looked ahead at, since one line may hold several assignments.
 */
const ASSIGNMENT =
  /(?<![\w.@=-]|\/\/)([\w.-]{1,200})(?:["']?[ \t]*(?:=>|=|:(?!\/\/))|(?<=\(["'][\w.-]+)["'],)[ \t]*(?=("(?:[^"\\]|\\.){0,9999}"|'[^']{0,9999}'|`[^`]{0,9999}`|[|>][+-]?\r?\n([ \t]+).*(?:\r?\n\3.*)*|\S.{0,999}))/g;
/** In a property list, `<key>` holds a name. */
const XML_ELEMENT = /<(?!key>)([\w.-]+)>([^<]+)</g;
const NETRC_PASSWORD = /(?:^|\blogin[ \t]+\S+)[ \t]*password[ \t]+([^\s=:]\S*)/gm;
const PGPASS_PASSWORD = /^[^\s:=]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(.+)/gm;
const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s/]+)@/g;
const CONNECTION_PASSWORD = /[;&?](?:password|pwd)=([^\s;&"']+)/gi;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{1,20000}?)-----END/gs;
const LONG_TOKEN = /[\w+=-]{20,}/g;

const SECRET_NAME =
  /secret|passw|passphrase|token|credential|salt|key(_|$)|(^|[_.-]|db|smtp|mail|admin)(pass|pwd?|pin|auth|authorization)$/i;
/** Names such as `TOKEN_TTL` and `KEY_FILE` describe a secret and do not hold one. */
const DESCRIPTIVE_NAME =
  /(url|uri|host|path|file|dir|name|type|mode|ttl|length|size|prefix|header|provider|region|algorithm|expiry|expires_in|timeout|tokens|(sort|cache|primary|partition|storage)_?key)$/i;
/** Hiding these would garble ordinary code and hide nothing. */
const ORDINARY_VALUE =
  /^(development|production|staging|test(ing)?|localhost|default|example|disabled|enabled|required|optional|undefined|password|secret|changeme|postgres(ql)?|mongodb|public|private|true|false|null|none|yes|off|root|user|admin|[{[][\s"'{[].*|[{[][\]}]?,?|\$\{?\w+\}?)$/i;

interface Secret {
  value: string;
  /** The name and sign that come before it in its file. */
  label?: string;
}

/** The secret values in the text of a configuration or key file. */
function findSecrets(text: string): Secret[] {
  const found: Secret[] = [];
  const add = (values: string[], label?: string) => {
    for (const value of values) if (!value.startsWith('-----')) found.push({ value, label });
  };

  for (const [label, name = '', written = ''] of text.matchAll(ASSIGNMENT)) {
    if (namesSecret(name)) add(valuesIn(written), label);
  }
  for (const [, name = '', value = ''] of text.matchAll(XML_ELEMENT)) {
    if (namesSecret(name)) add([value], `<${name}>`);
  }
  for (const pattern of [URL_PASSWORD, CONNECTION_PASSWORD, NETRC_PASSWORD, PGPASS_PASSWORD]) {
    for (const [all, password = ''] of text.matchAll(pattern)) {
      add([password], all.slice(0, all.lastIndexOf(password)));
    }
  }
  for (const [, body = ''] of text.matchAll(PRIVATE_KEY)) add(body.split(/\s|\\n/));

  const values = text.replace(/^[\w \t]+=(?=[^=\r\n])/gm, '');
  add((values.match(LONG_TOKEN) ?? []).filter(looksRandom));

  return found;
}

function namesSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !DESCRIPTIVE_NAME.test(name);
}

/** Each line of a value, without its quotes or its comment. */
function valuesIn(written: string): string[] {
  const value = /^(["'`])(.*)\1$/s.exec(written)?.[2] ?? written.replace(/[ \t]+(#|\w+=).*/, '');
  return value.split(/\r?\n|\\n/);
}

export class Secrets {
  /** Each pattern, and the length of the value that it matches. */
  readonly #patterns = new Map<string, number>();
  #pattern: RegExp | undefined;
  #longest = MASK.length;

  get isEmpty(): boolean {
    return this.#patterns.size === 0;
  }

  /** No value takes more, with its name and in any encoding. */
  get longestBytes(): number {
    return 4 * this.#longest;
  }

  /** Finds the secrets in a file's text, and hides them from now on. */
  learn(text: string): void {
    this.#hide(findSecrets(text));
  }

  /** A value is known whole here, whatever quotes or spaces it holds. */
  learnVariables(variables: Record<string, string>): void {
    for (const [name, value] of Object.entries(variables)) {
      this.learn(`${name}=${value}`);
      if (namesSecret(name)) this.add([value, ...value.split(/\r?\n/)]);
    }
  }

  add(values: string[]): void {
    this.#hide(values.map((value) => ({ value })));
  }

  /** Whether `text` may have been copied from masked output, and so lacks the real value. */
  isMasked(text: string): boolean {
    return !this.isEmpty && text.includes(MASK);
  }

  mask(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, MASK) : text;
  }

  /** The secrets in `text`, each short one with its name. A mask counts: it stands for one. */
  valuesIn(text: string): string[] {
    return this.#pattern
      ? [...new Set(Array.from(text.matchAll(this.#pattern), valueOfMatch))]
      : [];
  }

  /** Hides only these, which `valuesIn` gave. */
  maskOnly(values: ReadonlySet<string>, text: string): string {
    let masked = '';
    let end = 0;

    for (const match of this.#pattern ? text.matchAll(this.#pattern) : []) {
      if (!values.has(valueOfMatch(match))) continue;
      masked += text.slice(end, match.index) + MASK;
      end = match.index + match[0].length;
    }
    return masked + text.slice(end);
  }

  #hide(secrets: Secret[]): void {
    const known = this.#patterns.size;
    for (const secret of secrets) {
      for (const pattern of patternsFor(secret)) {
        this.#patterns.set(pattern, secret.value.length);
        this.#longest = Math.max(this.#longest, pattern.length);
      }
    }
    if (this.#patterns.size === known) return;

    // Longest first, so that a secret which contains another is hidden whole.
    const sorted = [...this.#patterns].sort(([, a], [, b]) => b - a).map(([pattern]) => pattern);
    // Matching the mask itself keeps a second pass from changing it.
    this.#pattern = new RegExp([literal(MASK), ...sorted].join('|'), 'g');
  }
}

function patternsFor({ value: padded, label }: Secret): string[] {
  const value = padded.trim();
  if (ORDINARY_VALUE.test(value)) return [];
  if (value.length >= SHORTEST_SECRET) {
    return [value, JSON.stringify(value).slice(1, -1)].map(literal);
  }

  if (!label?.match(PASSWORD_LABEL) || value.length < SHORTEST_PASSWORD) return [];
  return [`${literal(value)}(?<=(${literal(label)}["']?${literal(value)}))(?!\\w)`];
}

/** Only the pattern of a short password has a group, which takes in its name. */
function valueOfMatch(match: RegExpMatchArray): string {
  return match.findLast(Boolean) ?? '';
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Generated keys have a long run that mixes letters and digits. Names and versions do not. */
function looksRandom(token: string): boolean {
  return token
    .split(/[-_]/)
    .some((run) => run.length >= 16 && (run.match(/\d[a-z]|[a-z]\d/gi) ?? []).length >= 2);
}
