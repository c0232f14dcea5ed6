import { clip, listOf } from '../../../machines/shared/text.ts';
import { fields } from '../git/run.ts';
import { AS_TEXT, readablePatch } from '../git/text-diff.ts';
import { type FileContext, gitOutput } from './context.ts';
import { isHidden } from './denied.ts';
import { commitsAmong, hiddenAmong } from './hidden-history.ts';
import { resolveIn } from './paths.ts';

const MAX_CHARACTERS = 30_000;

/** A repository's settings can name programs for diffs and signatures. None of them runs. */
const PLAIN_DIFF = [...AS_TEXT, '--no-color', '--submodule=short'];
const PLAIN_LOG = [...PLAIN_DIFF, '--no-show-signature', '--date=short'];

const FLAGS = {
  diff: [...PLAIN_DIFF, '--ignore-submodules=dirty', '--stat', '--patch'],
  log: [...PLAIN_LOG, '--max-count=50', '--format=%h %ad %an: %s'],
  show: [...PLAIN_LOG, '--ignore-submodules=dirty', '--format=medium', '--stat', '--patch'],
  blame: ['--no-textconv', '--date=short'],
};

/** An option, or a path out of the worktree, which `git diff` would compare as a plain file. */
const NOT_A_REVISION = /^[-/]|(^|\/)\.\.(\/|$)|\0/;

export async function gitRead(
  { command, revision, path }: { command: keyof typeof FLAGS; revision?: string; path?: string },
  context: FileContext,
): Promise<string> {
  const given = revision?.split(/\s+/).filter(Boolean) ?? [];
  if (given.some((word) => NOT_A_REVISION.test(word))) {
    throw new Error('revision takes no options or paths. Give one such as HEAD~2 or main..HEAD.');
  }

  const inside = path ? resolveIn(context.root, path) : '';
  if (command === 'blame' && !inside) throw new Error('blame needs a file. Give its path.');

  const revisions = command === 'diff' && given.length === 0 ? ['HEAD'] : given;
  const paths = inside ? [command === 'blame' ? inside : `:(literal)${inside}`] : [];

  const hides = context.denied?.hidesSome === true;
  const commits = hides ? await commitsAmong(revisions, context) : [];
  const namesOnlyFiles = revisions.length > 0 && commits.length === 0;
  const mayPrintHidden = hides && !namesOnlyFiles && (command === 'diff' || command === 'show');
  const hidden = mayPrintHidden
    ? await hiddenAmong(command, [...commits, '--', ...paths], context)
    : [];
  const exclusions = hidden.map((name) => `:(exclude,literal)${name}`);

  const args = [command, ...FLAGS[command], ...revisions, '--', ...paths, ...exclusions];
  const { code, stdout, stderr } = await context.git(args, context.signal);
  if (code !== 0) {
    throw new Error(`${stderr.trim()}\nCheck the revision with log, and the path with glob.`);
  }

  const note = command === 'diff' && given.length === 0 ? await newFiles(paths, context) : '';
  const hiddenNote = hidden.length > 0 ? `[Hidden by the user's rules: ${listOf(hidden, 10)}]` : '';
  const text = context.mask(readablePatch(stdout) + note + hiddenNote) || '[Nothing to show]';

  return text.length > MAX_CHARACTERS
    ? `${clip(text, MAX_CHARACTERS)}\n[Give a path or a narrower revision to see the rest]`
    : text;
}

/** A diff leaves out untracked files, and an agent's new files stay so until it submits them. */
async function newFiles(paths: string[], context: FileContext): Promise<string> {
  const listing = ['ls-files', '-z', '--others', '--exclude-standard', '--', ...paths];
  const names = fields(await gitOutput(context, listing)).filter(
    (name) => !isHidden(name, context),
  );

  return names.length > 0 ? `[New files, not in the diff: ${listOf(names)}]` : '';
}
