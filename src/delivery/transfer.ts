import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../../machines/shared/errors.ts';
import { all, noteOf, settingsOf } from '../../machines/shared/select.ts';
import { listOf } from '../../machines/shared/text.ts';
import type { View } from '../../machines/shared/view.ts';
import { fillCommand } from '../jobs/batch/template.ts';
import { jobOf } from '../jobs/job.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { World } from '../kernel/world.ts';
import { visible } from '../project/trust.ts';
import { frozenOf } from '../run/frozen.ts';
import { type Location, locate } from '../run/location/location.ts';
import type { LocateOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import { storedProtocolOf } from '../run/protocol/choose.ts';
import { openRun, StoredRun } from '../run/stored-run.ts';
import { clean } from '../workspace/clean.ts';
import { bundleRun, unbundleRun } from '../workspace/git/bundle.ts';
import { readArchive, writeArchive } from './archive.ts';
import { saveWorkInProgress, whileOwning } from './ownership.ts';

export interface ExportOptions extends LocateOptions {
  file: string;
}

export interface ImportOptions extends Omit<ExportOptions, 'run'> {
  /** Says that the file comes from someone who may run commands here. Without it, it is refused. */
  trust?: boolean;
}

async function withBundleFile<Result>(work: (bundle: string) => Promise<Result>): Promise<Result> {
  const scratch = mkdtempSync(join(tmpdir(), 'partitur-bundle-'));
  return work(join(scratch, 'run.bundle')).finally(() => rmSync(scratch, { recursive: true }));
}

/** Writes a run that is not live to one file: its journal, its commits and its work in progress. */
export async function exportRun(options: ExportOptions, parts: Parts): Promise<StoredRun> {
  const run = await openRun(options, parts);
  const { location } = run;
  const file = resolve(options.cwd ?? '.', options.file);

  await whileOwning(location, async () => {
    const { world } = await run.read();
    // In a cluster, each change was saved as it was made.
    await (location.cluster?.fetchRun(run.id) ?? saveWorkInProgress(location, world));

    await withBundleFile(async (bundle) => {
      await bundleRun(location.repository, run.id, bundle, frozenOf(world).beginning.origin);
      await writeArchive(file, { run: run.id, commits: run.commits(), bundle });
    });
  });
  return run;
}

/** A batch's template stands for the checks that it really gives. Any other check is shown itself. */
function taskChecksOf(view: View): string[] {
  const files = noteOf(view, 'batchFiles') ?? [];
  const checks = new Set([
    ...all(view, 'task').flatMap(({ context }) => noteOf(view, 'task', context.id)?.check ?? []),
    ...files.flatMap(({ check }) => check ?? []),
  ]);

  const job = jobOf(view);
  const template = job?.kind === 'batch' ? job.taskCheck : null;
  // A file's name could be made to pass for a command, but `fillCommand` keeps it one word.
  const filled = template ? files.map(({ file }) => fillCommand(template, file)) : [];
  for (const command of filled) checks.delete(command);

  return [
    ...(template ? [`task check, for each of ${files.length} files: ${visible(template)}`] : []),
    ...[...checks].map((command) => `task check: ${visible(command)}`),
  ];
}

/** What the run would do here, for the person who decides whether to trust it. */
function sensitiveSettingsOf(view: View): string[] {
  const settings = settingsOf(view);
  const { setup, check, allow, setupAllow = [], sandbox, budget, env, forward } = settings;
  const listed = {
    protocol: storedProtocolOf(view)?.file,
    setup: setup?.command,
    check,
    allow: [...allow, ...setupAllow],
    env: env?.length && env,
    forward: forward?.length && forward,
    sandbox,
    budget,
    notify: settings.notify,
    hooks: settings.hooks,
    agents: settings.agents,
    servers: frozenOf(view).mcpServers,
  };

  return [
    ...Object.entries(listed).flatMap(([name, value]) =>
      value ? `${name}: ${visible(value)}` : [],
    ),
    ...taskChecksOf(view),
  ];
}

/** Worktrees from before the run left this machine would pass for its newer work. */
async function removeOldWorktrees({ id, repository, directory }: Location): Promise<void> {
  const { kept } = await clean({ repository, directory, discard: false, dryRun: false });
  if (kept.length === 0) return;

  throw new UsageError(
    `Run ${id} has older worktrees here with files that are saved nowhere: ${listOf(kept.map(({ path }) => path))}. Remove them with \`partitur clean ${id} --discard\`, then try again.`,
    { code: 'DIVERGED' },
  );
}

async function importInto(
  location: Location,
  records: JournalRecord[],
  bundle: string,
): Promise<void> {
  const { id, repository, store } = location;
  const journal = await store.acquire();

  try {
    let known = 0;
    for await (const stored of journal.read()) {
      if (
        stored.some(
          (record) =>
            record.seq <= records.length && !isDeepStrictEqual(record, records[record.seq - 1]),
        )
      ) {
        throw new UsageError(
          `Run ${id} went on both here and in the file. Go on here with \`partitur resume ${id}\`, or import the file in another clone.`,
          { code: 'DIVERGED' },
        );
      }
      known += stored.length;
    }
    if (known >= records.length) return;

    // Commits come first, so that no journal ever names one that is missing.
    if (known > 0) await removeOldWorktrees(location);
    await unbundleRun(repository, id, bundle);
    await Promise.all(records.slice(known).map((record) => journal.append(record)));
  } finally {
    await journal.close();
  }
}

/** Brings an exported run into this clone, ready to resume, land or report. Safe to repeat. */
export function importRun(options: ImportOptions, parts: Parts): Promise<StoredRun> {
  return withBundleFile(async (bundle) => {
    const { run, commits } = await readArchive(resolve(options.cwd ?? '.', options.file), bundle);

    // A journal also holds granted requests and calls about to start, so no part of it is harmless.
    if (!options.trust) {
      const world = new World();
      for (const record of commits) world.apply(record);

      throw new UsageError(
        `Whoever wrote ${options.file} can run any command as you through it. Pass --trust if that is you or your own CI. Its settings include:\n  ${sensitiveSettingsOf(world).join('\n  ')}`,
        { code: 'UNTRUSTED' },
      );
    }

    const location = await locate(options, parts, () => run);
    if (location.cluster) {
      throw new UsageError(
        'A run is imported onto one machine. Unset PARTITUR_JOURNAL and PARTITUR_POOL to import it.',
        { code: 'CLUSTER' },
      );
    }

    await importInto(location, commits, bundle);
    return new StoredRun(location);
  });
}
