import { UsageError } from '../../../machines/shared/errors.ts';
import { isTrusted, sensitiveParts, trust } from '../../project/trust.ts';
import { stateHome } from '../../store/home.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { readProject } from './project-settings.ts';

export interface TrustOptions {
  /** A folder in the repository. By default, the working directory. */
  cwd?: string;
  /** Where `PARTITUR_HOME` is read. By default, the process's. */
  env?: NodeJS.ProcessEnv;
}

export interface Trust {
  /** True also when the repository asks for nothing. */
  trusted: boolean;
  /** All that would run a command, choose a provider or widen a cap or a permission, a line each. */
  parts: string[];
}

async function projectAt({ cwd = process.cwd(), env = process.env }: TrustOptions) {
  const repository = await findRepository(cwd);
  const { root, commonDir, head: base } = repository;
  const project = await readProject(repository, { base, env });
  return { home: stateHome(env, root), commonDir, project };
}

/**
 * What the repository's files ask for, and whether the user has trusted exactly that.
 *
 * @example
 * const { trusted, parts } = await inspectTrust();
 */
export async function inspectTrust(options: TrustOptions = {}): Promise<Trust> {
  const { home, commonDir, project } = await projectAt(options);
  return { trusted: isTrusted(home, commonDir, project), parts: sensitiveParts(project) };
}

/**
 * Remembers that the user trusts what the repository's files ask for now.
 * Pass the `parts` that the user was shown, and files that changed meanwhile are refused.
 *
 * @example
 * const { parts } = await inspectTrust();
 * if (await userAgreesTo(parts)) await trustProject({ parts });
 */
export async function trustProject(
  options: TrustOptions & { parts?: string[] } = {},
): Promise<Trust> {
  const { home, commonDir, project } = await projectAt(options);
  const parts = sensitiveParts(project);

  if (options.parts && options.parts.join('\n') !== parts.join('\n')) {
    throw new UsageError("The repository's settings changed while you read them. Look again.", {
      code: 'UNTRUSTED',
    });
  }
  if (parts.length > 0) trust(home, commonDir, project);
  return { trusted: true, parts };
}
