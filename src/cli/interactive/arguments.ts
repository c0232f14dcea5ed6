import { Command as FlagParser } from 'commander';
import { UsageError } from '../../index.ts';

export function firstWord(argument: string): [word: string, rest: string] {
  const [word = ''] = argument.split(/\s/, 1);
  return [word, argument.slice(word.length).trim()];
}

export function wordsOf(argument: string): string[] {
  return (argument.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'),
  );
}

/** The same flags, with the same errors, as on the command line. */
export function parseFlags(declare: (parser: FlagParser) => FlagParser, words: string[]) {
  const parser = declare(new FlagParser())
    .helpOption(false)
    .configureOutput({ outputError: () => {} })
    .exitOverride(({ message }) => {
      throw new UsageError(message);
    })
    .parse(words, { from: 'user' });

  return { operands: parser.args, flags: parser.opts() };
}
