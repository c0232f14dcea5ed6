import { homedir } from 'node:os';
import type { ToolOutput } from '../../machines/shared/calls.ts';
import { deniedPaths } from '../policy/paths.ts';
import type { BareCheckout } from './bare-checkout.ts';
import { Checkout, type CheckoutContext } from './checkout.ts';
import { type FileCall, runFileTool } from './files/index.ts';
import { inIgnoredSkill, inUserSkill, userSkillOf } from './files/user-skills.ts';
import { watchNamedFiles } from './named-files.ts';
import { MASK } from './secrets.ts';
import { isRead, type WorkspaceCall } from './workspace.ts';

/** Runs an agent's file or shell tool at a checkout, and notes which files the agent made. */
export async function runToolAt(
  context: CheckoutContext,
  checkout: BareCheckout,
  call: Exclude<WorkspaceCall, { name: 'hook' }>,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const { shell, repository, includes } = context;
  if (isRead(call)) return runFileToolAt(context, checkout, call, signal);
  if (!(checkout instanceof Checkout)) {
    throw new Error(`${call.name} needs a task's worktree. This one is read-only.`);
  }

  if (call.name === 'bash_output') return shell.runTool(call, checkout, signal);
  if (call.name === 'bash') {
    const changed = watchNamedFiles(call.input.command, checkout.root, repository.root);
    const output = await shell.runTool(call, checkout, signal);
    checkout.authorship.note('named', changed());
    return output;
  }

  const text = call.name === 'write_file' ? call.input.content : call.input.new_text;
  if (includes.secrets.isMasked(text)) {
    throw new Error(
      `Nothing was written: ${MASK} stands for a value that is hidden from you, and the file ` +
        'would get the placeholder. Use edit_file on text that leaves the hidden value out.',
    );
  }

  const output = await runFileToolAt(context, checkout, call, signal);
  const warning = !output.isError && (await checkout.noteWritten(call.input.path));
  return warning ? { ...output, text: `${output.text}\n${warning}` } : output;
}

/** Undefined unless the call reads a skill in the user's home folder, which needs no checkout. */
export function readUserSkill(
  context: CheckoutContext,
  call: WorkspaceCall,
  signal: AbortSignal,
): Promise<ToolOutput> | undefined {
  const skill = userSkillOf(call);
  if (!skill || call.name !== 'read_file') return undefined;

  const { env, grants } = context;
  return inUserSkill(call, skill, env.HOME ?? homedir(), grants().deny).then((read) =>
    readSkill(context, read, signal),
  );
}

function readSkill(
  { includes }: CheckoutContext,
  { root, call }: { root: string; call: FileCall },
  signal: AbortSignal,
) {
  return runFileTool(call, {
    root,
    userRoot: root,
    submodules: [],
    git: () => Promise.reject(new Error('A skill has no history.')),
    mask: (text) => includes.secrets.mask(text),
    signal,
  });
}

async function runFileToolAt(
  context: CheckoutContext,
  checkout: BareCheckout,
  call: FileCall,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const { repository, grants, shell, includes } = context;
  const { root, worktree, listings } = checkout;
  const denied = await deniedPaths(grants().deny);
  const inSkill = await inIgnoredSkill(call, repository.root, { root, denied });
  if (inSkill) return readSkill(context, inSkill, signal);

  if (shell.hasBackground(checkout)) listings.clear();

  const submodules = (await worktree.submodules()).map((one) => ({
    path: one.submodule.path,
    git: (args: string[], gitSignal?: AbortSignal) => one.git?.read(args, gitSignal),
  }));

  return runFileTool(call, {
    root,
    userRoot: repository.root,
    submodules,
    denied,
    git: listings.around((args, gitSignal) => worktree.git.read(args, gitSignal)),
    mask: (text) => includes.secrets.mask(text),
    signal,
  });
}
