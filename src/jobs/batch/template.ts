import { posix } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import { shellQuoted } from '../../../machines/shared/text.ts';

/** `${file}` is a variable of the shell or of some code, and is left alone. */
const PLACEHOLDER = /(?<!\$)\{(file|dir|name|stem)\}/g;
const QUOTED_OR_BARE = /(["'])\{(file|dir|name|stem)\}\1|(?<!\$)\{(file|dir|name|stem)\}/g;

/** Means the same in prose and in a shell, inside quotes or outside. */
const PLAIN = /^[\p{L}\p{N}_@%+:,./-]+$/u;

function partOf(file: string, key: string): string {
  const { dir, base, name } = posix.parse(file);
  return { dir: dir || '.', name: base, stem: name }[key] ?? file;
}

/** A name that could be read as a part of the sentence goes in quotes. */
export function mention(name: string): string {
  return PLAIN.test(name) ? name : JSON.stringify(name);
}

export function fillPrompt(template: string, file: string): string {
  return template.replace(PLACEHOLDER, (_, key) => mention(partOf(file, key)));
}

/** Whether a single-quoted word that follows `start` is certain to be read as just that. */
function endsOutsideQuotes(start: string): boolean {
  const open: string[] = [];

  for (const [token] of start.matchAll(/\\[^']|\\|\$'|\$\(\(|\$[({]|<<|['"`()#}]/g)) {
    const inside = open.at(-1);

    if (inside === "'") {
      if (token.endsWith("'")) open.pop();
    } else if (['`', '\\', '$(('].includes(token)) {
      return false;
    } else if (token === '$(' || token === '${') {
      open.push(token);
    } else if (inside === '"') {
      if (token === '"') open.pop();
    } else if (['<<', '#', "$'"].includes(token)) {
      return false;
    } else if (token === ')' || (token === '}' && inside === '${')) {
      open.pop();
    } else if (['"', "'", '('].includes(token)) {
      open.push(token);
    }
  }
  return !['"', "'", '${'].includes(open.at(-1) ?? '');
}

/** Each placeholder becomes one word of the command, whatever the file is called. */
export function fillCommand(command: string, file: string): string {
  return command.replace(QUOTED_OR_BARE, (_, quote = '', quoted, bare, position) => {
    const key = quoted ?? bare;
    const before = command.slice(0, position);
    const part = partOf(file, key);
    // At the start of a word, a dash would make it an option.
    const value = part.startsWith('-') && /(^|[\s"'])$/.test(before) ? `./${part}` : part;

    if (PLAIN.test(value)) return `${quote}${value}${quote}`;
    if (endsOutsideQuotes(before)) return shellQuoted(value);

    throw new UsageError(
      `The check has {${key}} where ${JSON.stringify(value)} could be read as code. Move it out of quotes, backticks and comments: it is quoted for you.`,
    );
  });
}
