import { BlockedError } from '../../machines/shared/errors.ts';
import { clip } from '../../machines/shared/text.ts';
import type { Checkout, CheckoutContext } from './checkout.ts';
import { adviceOn, type Failure, REFUSED_CONNECTION } from './set-up/advice.ts';
import { commandEnvironment } from './shell/environment.ts';
import { type CommandResult, NO_NETWORK } from './shell/report.ts';
import { type CheckResult, HostsRefusedError, type Setup } from './workspace.ts';

/** More than this is no package's doing, and nobody would read that many requests. */
const MOST_HOSTS = 5;

/** What would help with a failure at this checkout. */
export async function adviceAt(
  context: CheckoutContext,
  checkout: Checkout,
  failure: Pick<Failure, 'kind' | 'command' | 'output' | 'commit' | 'isOpen'>,
): Promise<string> {
  const { repository, shell, includes, env } = context;
  const passed = {
    ...commandEnvironment(checkout),
    ...(await shell.toolVariables()),
    ...includes.variables(),
  };
  const withheld = Object.keys(env).filter((name) => !(name in passed) && name !== 'VIRTUAL_ENV');

  const isSandboxed = await shell.isSandboxed();
  return adviceOn({
    ...failure,
    repository,
    root: checkout.root,
    isSandboxed,
    withheld,
    doneWithout: context.installer.doneWithout,
  });
}

/** Says what failed, then the next step, and only then the output. */
export function withAdvice({ output, advice }: Pick<CheckResult, 'output' | 'advice'>): string {
  const [cause, ...rest] = output.split('\n');
  return [[cause, advice].filter(Boolean).join(' '), clip(rest.join('\n'), 4_000)]
    .join('\n')
    .trimEnd();
}

/** For a set-up or a check that cannot run on a tree that no author answers for. */
export function blockedBy({ output, advice = '' }: CheckResult): BlockedError {
  const next = `${advice} Go on with \`partitur resume\`, which takes such flags too.`;
  return new BlockedError(withAdvice({ output, advice: next.trimStart() }), {
    code: 'CHECK_FAILED',
  });
}

function describe({ command }: Setup, { code, timedOut, output }: CommandResult): string {
  const ending = timedOut ? 'timed out' : `failed with exit code ${code}`;
  return `The set-up \`${command.replaceAll('\n', ' ')}\` ${ending}.\n${output.trimEnd()}`;
}

/**
 * A named set-up has the open network on the base alone. This runs it there as it would run on any
 * later tree, and returns what stands in its way.
 */
export async function troubleBeyondBase(
  context: CheckoutContext,
  setup: Setup,
  signal: AbortSignal,
) {
  const { base, shell, installer } = context;
  if (!base || !setup.network || !(await shell.isSandboxed())) return undefined;
  if (await installer.isOpenByRule(setup)) return undefined;

  return context.onTrial(async (checkout) => {
    await checkout.reset(base, 'remove');
    const result = await checkout.setUp(setup, signal);
    if (!result) return undefined;

    const { output, refused } = result;
    const advice =
      refused.length > 0
        ? `Pass ${refused.map((host) => `\`--allow 'Domain(${host})'\``).join(' ')}.`
        : await adviceAt(context, checkout, {
            kind: 'setup',
            command: setup.command,
            output,
            commit: base,
            isOpen: false,
          });
    const reason = 'It has the open network only on your own commit, and fails without that.';
    return withAdvice({ output: describe(setup, result), advice: `${reason} ${advice}` });
  });
}

/** A failed set-up as a verdict. What the network caused is nobody's verdict, and throws. */
export async function verdictOnSetup(
  context: CheckoutContext,
  failed: { checkout: Checkout; commit: string; setup: Setup; result: CommandResult },
  signal: AbortSignal,
): Promise<CheckResult> {
  const { checkout, commit, setup, result } = failed;
  const output = describe(setup, result);

  const hosts = result.refused.slice(0, MOST_HOSTS);
  if (hosts.length > 0) {
    const rules = hosts.map((host) => `--allow 'Domain(${host})'`).join(' ');
    const advice = `It is not allowed to reach ${hosts.join(' or ')}. \`${rules}\` would let it.`;
    throw new HostsRefusedError(withAdvice({ output, advice }), hosts);
  }

  const isBase = commit === context.base;
  if (!isBase && (NO_NETWORK.test(output) || REFUSED_CONNECTION.test(output))) {
    const trouble = await troubleBeyondBase(context, setup, signal);
    if (trouble) throw new BlockedError(trouble, { code: 'CHECK_FAILED' });
  }

  const isOpen = isBase && setup.network;
  const advice = await adviceAt(context, checkout, {
    kind: 'setup',
    command: setup.command,
    output,
    commit,
    isOpen,
  });
  return { passed: false, cannotRun: true, output, advice };
}
