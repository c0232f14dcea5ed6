import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { Checkout, type CheckoutContext } from './checkout.ts';
import { digestOf } from './digest.ts';
import type { Repository } from './git/repository.ts';
import { Includes } from './includes.ts';
import { layoutOf, TRIAL_SLOT } from './layout.ts';
import type { Secrets } from './secrets.ts';
import { Downloads } from './set-up/downloads.ts';
import { InstallCopies } from './set-up/install-copies.ts';
import { Installer } from './set-up/installer.ts';
import { Shell } from './shell/shell.ts';
import { type Grants, NO_GRANTS } from './workspace.ts';

export interface CheckoutOptions {
  repository: Repository;
  /** The run's private folder, outside the repository. */
  directory: string;
  sandbox: 'auto' | 'off';
  /** How many commands may run at once. */
  maxHeavy: number;
  /** Whether worktrees get the files that `.worktreeinclude` names. They are masked either way. */
  copyIncludes: boolean;
  /** The last commit that no agent had a hand in. */
  base?: string;
  /** Where the repository's downloads are kept. By default they last only as long as the run. */
  downloads?: string;
  grants?: () => Grants;
  /** Holds the values of the variables that the grants name. */
  env?: NodeJS.ProcessEnv;
}

export function createCheckoutContext(options: CheckoutOptions): CheckoutContext {
  const { repository, sandbox, maxHeavy, copyIncludes, base } = options;
  const { grants = () => NO_GRANTS, env = process.env } = options;
  const layout = layoutOf(options.directory);

  const includes = new Includes(repository, () =>
    Object.fromEntries(
      grants().env.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])),
    ),
  );
  // A run's name is unique only within its repository. Its folder is unique on the machine.
  const tag = digestOf(layout.worktrees);
  const shell = new Shell({ sandbox, maxHeavy, repository, layout, includes, grants, tag });

  const trials = new Mutex();
  const onTrial: CheckoutContext['onTrial'] = (work) =>
    trials.runExclusive(async () => {
      const checkout = new Checkout(context, TRIAL_SLOT);
      return work(checkout).finally(() => checkout.remove());
    });

  const installer = new Installer({
    shell,
    grants,
    base,
    downloads: new Downloads(options.downloads ?? join(layout.cache, 'downloads')),
    setUpBase: (setup, signal) =>
      onTrial(async (checkout) => base && checkout.prepare(base, 'remove', setup, signal)),
  });

  const context = {
    repository,
    layout,
    shell,
    includes,
    copyIncludes,
    base,
    grants,
    env,
    installer,
    copies: new InstallCopies({ repository, layout, shell, base, grants }),
    onTrial,
  };
  return context;
}

/** The values that a workspace with these options would mask. */
export function secretsUnder(options: CheckoutOptions & { encrypted?: string[] }): Secrets {
  const { includes } = createCheckoutContext(options);
  includes.learnFiles(options.encrypted ?? []);
  return includes.secrets;
}
