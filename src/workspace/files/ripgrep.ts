import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { inherited } from '../environment.ts';
import type { FileContext } from './context.ts';

/** Ripgrep finds the user's own ignore rules through these. */
const INHERITED = [/^(HOME|XDG_CONFIG_HOME)$/];

/** A class, a quotation, an escape, or one letter with its accents. */
const TOKEN = /\[\^?\]?(?:\\.|[^\]\\])*\]|\\Q.*?\\E|\\.|.\p{M}*/gsu;

/** The other ways to say that a match may cross lines. */
const CROSSES_LINES = /(?<!\\)(\(\?[a-z]*s[a-z]*[:)]|\[(\\s\\S|\\S\\s)\])/;

/** The arguments that make ripgrep read `pattern` as Perl would, in the text that `read_file` shows. */
export function patternArguments(pattern: string, ignoreCase = false): string[] {
  const tokens: string[] = pattern.replaceAll('\r\n', '\n').match(TOKEN) ?? [];
  const isLineEnd = (token: string) => token === '\n' || token === '\\n';
  const seeksReturn = tokens.some((token) => /^(\r|\\r|\[(?!\^).*\\r.*)$/.test(token));

  const spelled = tokens.map((token) => {
    if (isLineEnd(token)) return '(?:\\r?\\n)';
    // Ripgrep's own engine would take these for the edges of a word.
    if (token === '\\<') return '\\x3c';
    if (token === '\\>') return '\\x3e';

    const forms = new Set([token, token.normalize('NFC'), token.normalize('NFD')]);
    return forms.size > 1 && /^\p{L}/u.test(token) ? `(?:${[...forms].join('|')})` : token;
  });

  return [
    '--engine=auto',
    '--encoding=utf-8',
    ...(seeksReturn ? [] : ['--crlf']),
    ...(tokens.some(isLineEnd) || CROSSES_LINES.test(pattern) ? ['--multiline'] : []),
    ...(ignoreCase ? ['--ignore-case'] : []),
    `--regexp=${spelled.join('')}`,
  ];
}

/** Runs ripgrep at the root. It has `descriptors` as /dev/fd/3 and on. */
export async function ripgrep(
  args: string[],
  { root, signal }: FileContext,
  descriptors: number[] = [],
): Promise<{ output: string; unread: string[] }> {
  const { rgPath } = await import('@vscode/ripgrep');
  const child = spawn(rgPath, ['--no-config', '--null', '--no-ignore-messages', ...args], {
    cwd: root,
    env: inherited(INHERITED),
    stdio: ['ignore', 'pipe', 'pipe', ...descriptors],
    signal,
    // Ctrl-C is for the runtime alone.
    detached: true,
  });

  const [output = '', errors = '', [code]] = await Promise.all([
    child.stdout ? text(child.stdout) : '',
    child.stderr ? text(child.stderr) : '',
    once(child, 'close'),
  ]);
  if (code === null) throw new Error('The search was killed. Narrow it, and try again.');

  const unread = [...errors.matchAll(/^rg: \.\/(.+?): /gm)].map(([, name = '']) => name);
  if (code > 1 && unread.length === 0 && !errors.includes('No files were searched')) {
    const cause = /PCRE2: .*/.exec(errors)?.[0] ?? errors.trim();
    throw new Error(
      `${cause}\nThe pattern is a Perl regular expression: escape ( [ { and the like.`,
    );
  }

  return { output, unread };
}
