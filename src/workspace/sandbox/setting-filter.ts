import * as z from 'zod';
import { withoutUrlCredentials } from '../git/credentials.ts';
import { Secrets } from '../secrets.ts';

/** Broader than what masking takes for a secret: to leave a setting out costs little. */
const CREDENTIAL =
  /auth|token|secret|pass|pwd|key|cred|ident|cert.?file|client.?cert|user(.?name)?$/i;

/** The sandbox has a proxy of its own. Go's "proxy" is a registry. */
const PROXY = /(?<!^GO(NO)?)proxy/i;

/** Where a tool writes. In the sandbox it writes to its default place, in the checkout's home. */
const LOCATION =
  /(cache|store|state|target|tmp|temp|install|tool|bin|logs|global|virtualenvs)[-_.]?(dir|folder|path)$|repo\.local$|^(cache|prefix|tmp|GO(PATH|BIN|ENV|(MOD)?CACHE))$|(CARGO|COREPACK|POETRY|USER)_HOME$|CONFIG_FILE$|PROJECT_ENVIRONMENT$/i;

/** Their entries can have any name. */
const PRIVATE_TABLES = ['env', 'vars', 'http-basic', 'pypi-token'];

/** The variables that the user passes with `--env`. A setting may name one in place of a token. */
type Granted = readonly string[];

export function holdsSecret(text: string): boolean {
  const plain = withoutUrlCredentials(text);
  const secrets = new Secrets();
  secrets.learn(plain);
  return secrets.mask(plain) !== plain;
}

/** Whether one of a tool's settings goes into the sandbox. */
export function isKept(name: string, value: string, granted: Granted = []): boolean {
  // The name of a scope or a registry says nothing, as in `@auth0:registry`.
  const isRegistry = /(:registry|REGISTRIES_\w+_INDEX)$/.test(name);
  if (!isRegistry && (PROXY.test(name) || LOCATION.test(name))) return false;

  const variable = /\$\{(?:env\.)?(\w+)/.exec(value)?.[1];
  if (variable && variable !== 'HOME') return granted.includes(variable);

  // A switch such as `always-auth=true` is no credential, whatever its name.
  const isSwitch = /^["']?(true|false|\d?)["']?$/.test(value);
  return (
    isSwitch ||
    !(
      (!isRegistry && CREDENTIAL.test(name)) ||
      holdsSecret(`value=${value}`) ||
      (!isRegistry && holdsSecret(`${name}=${value}`))
    )
  );
}

/** People name Gradle's and Maven's properties as they like, so only those of a known kind are kept. */
function isKeptProperty(name: string, value: string, granted: Granted): boolean {
  const isOfATool = /^(org\.gradle|systemProp|kotlin|android|maven|project\.build)\./.test(name);
  const isMirror =
    /repo|mirror|regist|maven|nexus|artifactory/i.test(name) && /^(https?|file):/.test(value);
  return (isOfATool || isMirror) && isKept(name, value, granted);
}

/** Java's options, as in `MAVEN_OPTS`, are settings of their own. */
export function filterOptions(value: string): string {
  return value.replace(
    /(?<!\S)-D([^\s=]+)=("[^"]*"|\S*)/g,
    (option, name: string, setting: string) => (isKept(name, setting) ? option : ''),
  );
}

/** `name=value`, `name: value` or `name "value"` on a line each, with any indented lines below. */
function filterLines(
  text: string,
  granted: Granted,
  keeps: typeof isKeptProperty = isKept,
): string {
  let isInKept = true;

  return text
    .replace(/\\\r?\n\s*/g, '')
    .split(/\r?\n/)
    .map(filterOptions)
    .filter((line) => {
      if (/^\s*([#;]|$)/.test(line)) return false;
      if (line.startsWith('[')) return true;
      if (/^\s+[^\s=]*(:\/\/.*)?$/.test(line)) return isInKept;

      const [, name = '', value = ''] = /^\s*"?([^\s="]*)"?\s*=?\s*(.*?)\s*$/.exec(line) ?? [];
      isInKept = keeps(name.replace(/:$/, ''), value, granted);
      return isInKept;
    })
    .join('\n');
}

function filterData(data: unknown, granted: Granted): unknown {
  if (Array.isArray(data)) return data.map((item) => filterData(item, granted));

  const table = z.record(z.string(), z.unknown()).safeParse(data).data;
  if (!table) return data;

  const isWanted = ([name, value]: [string, unknown]) => {
    const items = [value].flat();
    return items.some((item) => typeof item === 'object')
      ? !PRIVATE_TABLES.includes(name)
      : isKept(name, items.join(' '), granted);
  };
  return Object.fromEntries(
    Object.entries(table)
      .filter(isWanted)
      .map(([name, value]) => [name, filterData(value, granted)]),
  );
}

const ELEMENT = /<([\w.-]+)>([^<]*)<\/\1>/g;

function filterXml(text: string, granted: Granted): string {
  return text
    .replace(/<!--.*?-->|<proxies>.*?<\/proxies>|<localRepository>.*?<\/localRepository>/gs, '')
    .replace(/<!\[CDATA\[(.*?)\]\]>/gs, (_, data: string) =>
      data.replaceAll('&', '&amp;').replaceAll('<', '&lt;'),
    )
    .replace(/(?<=<properties>).*?(?=<\/properties>)/gs, (properties) =>
      properties.replace(ELEMENT, (element, name: string, value: string) =>
        isKeptProperty(name, value.trim(), granted) ? element : '',
      ),
    )
    .replace(/\s(xmlns|xsi)(:\w+)?="[^"]*"/g, '')
    .replace(/<server>.*?<\/server>/gs, (server) =>
      granted.some((name) => server.includes(`\${env.${name}}`)) ? server : '',
    )
    .replace(ELEMENT, (element, name: string, value: string) =>
      value.includes('${') || isKept(name, value.trim()) ? element : '',
    );
}

/** A script has to stay a script, so its lines about a credential only lose their texts, URLs aside. */
function filterScript(text: string): string {
  const isHarmless = (quoted: string) => /^.https?:/.test(quoted) && !holdsSecret(quoted);

  return text
    .replace(/^\s*\/\/.*$/gm, '')
    .replace(/^.*$/gm, (line) =>
      CREDENTIAL.test(line) || /\bvalue\b/.test(line) || holdsSecret(line)
        ? line.replace(/(["']).*?\1/g, (quoted) => (isHarmless(quoted) ? quoted : '""'))
        : line,
    );
}

/** A tool's settings file without credentials, comments, proxies and places outside the sandbox. */
export async function filterSettings(path: string, text: string, granted: Granted) {
  if (path.endsWith('.properties')) return filterLines(text, granted, isKeptProperty);
  if (path.endsWith('.xml')) return filterXml(text, granted);
  if (/\.gradle(\.kts)?$/.test(path)) return filterScript(text);

  if (path.endsWith('.toml')) {
    const toml = await import('smol-toml');
    return toml.stringify(filterData(toml.parse(text), granted));
  }
  if (/\.ya?ml$/.test(path)) {
    const yaml = await import('yaml');
    return yaml.stringify(filterData(yaml.parse(text) ?? {}, granted));
  }
  return filterLines(text, granted);
}
