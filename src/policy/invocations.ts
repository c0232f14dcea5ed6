import { readScript, type Script } from './script.ts';

/** Programs that run the command in their arguments. */
const WRAPPERS = new Set([
  ...['env', 'command', 'builtin', 'exec', 'sudo', 'doas', 'busybox', 'xargs', 'npx'],
  ...['nohup', 'setsid', 'nice', 'ionice', 'stdbuf', 'time', 'timeout', 'watch'],
]);

const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh']);
const FIND_ACTION = /^-(exec|execdir|ok|okdir)$/;
const GIT_OPTION_WITH_VALUE = /^(-C|-c|--git-dir|--work-tree|--namespace|--config-env)$/;

/** No real command comes near this many wrapped commands and nested scripts. */
const MAX_UNWRAPPED = 500;

export interface Invocations {
  /** Each command as written, and as it looks without its wrappers and its program's folder. */
  commands: string[][];
  /** False if some of it could not be read. */
  isComplete: boolean;
}

/** What a script may run, for deny rules. It errs towards seeing too much. */
export async function invocationsOf(script: Script): Promise<Invocations> {
  const commands: string[][] = [];
  const queue = [...script.parts];
  let isComplete = script.parses;

  for (const { assignments, words, inputs } of queue) {
    if (queue.length > script.parts.length + MAX_UNWRAPPED) return { commands, isComplete: false };

    const [path = '', ...args] = words;
    const program = path.slice(path.lastIndexOf('/') + 1);

    commands.push([...assignments, ...words], words, [program, ...args]);
    if (program === 'git') commands.push([program, ...withoutGitOptions(args)]);

    for (const start of wrappedStarts(program, args).slice(0, MAX_UNWRAPPED + 1)) {
      queue.push({ assignments: [], words: args.slice(start), inputs });
    }

    for (const source of nestedSources(program, args, inputs)) {
      const nested = await readScript(source);
      isComplete &&= nested.parses;
      for (const part of nested.parts) queue.push(part);
    }
  }

  return { commands, isComplete };
}

/** Where in `args` a wrapped command may begin. A word after an option may be just its value. */
function wrappedStarts(program: string, args: string[]): number[] {
  if (program === 'find') return args.flatMap((arg, at) => (FIND_ACTION.test(arg) ? at + 1 : []));
  if (!WRAPPERS.has(program) || (program === 'command' && /^-v$/i.test(args[0] ?? ''))) return [];

  const starts = [];
  for (const [at, arg] of args.entries()) {
    if (/^(-|\w+=|[\d.]+[smhd]?$)/.test(arg)) continue;

    starts.push(at);
    if (!args[at - 1]?.startsWith('-')) break;
  }

  return starts;
}

/** The texts that a program runs as shell scripts. */
function nestedSources(program: string, args: string[], inputs: string[]): string[] {
  const operandAfter = (flag: RegExp) => {
    const at = args.findIndex((arg) => flag.test(arg));
    return at === -1 ? undefined : args.slice(at + 1).find((arg) => !arg.startsWith('-'));
  };

  if (SHELLS.has(program)) return [operandAfter(/^-[a-z]*c[a-z]*$/) ?? inputs].flat();
  if (program === 'env') return [operandAfter(/^(-S|--split-string)$/) ?? []].flat();
  if (program === 'trap') return args.slice(0, 1);

  return program === 'eval' ? [args.join(' ')] : [];
}

function withoutGitOptions(args: string[]): string[] {
  let at = 0;
  while (args[at]?.startsWith('-')) at += GIT_OPTION_WITH_VALUE.test(args[at] ?? '') ? 2 : 1;

  return args.slice(at);
}
