import type { Command } from 'commander';
import {
  cautions,
  isDone,
  type Landing,
  type LandOptions,
  landRun,
  listOf,
  openPullRequest,
  type PullRequestOptions,
  type Status,
  UsageError,
} from '../index.ts';
import { shortfallOf } from './output/report.ts';
import { counted, indent, plain, print } from './output/text.ts';
import { SIGNALS } from './signals.ts';

/** `land` and `pr`, which are the same from a shell and from the terminal. Each says whether it worked. */

export function withLandFlags(command: Command): Command {
  return command
    .option('--squash', 'Make one commit as you, through your hooks and signing.')
    .option('-m, --message <text>', "That commit's message. Default: from the team's commits.")
    .option('--check <command>', "Check with this in place of the run's check.")
    .option('--no-check', 'Land even if the check fails.');
}

export function withPullRequestFlags(command: Command): Command {
  return command
    .option('--remote <name>', 'Where to push. Default: as `git push` would.')
    .option('--base <branch>', 'The branch to merge into. Default: the one that yours follows.')
    .option('--title <text>', "The title of a new request. Default: from the team's commits.")
    .option('--draft', 'Open a new request as a draft.');
}

/** A signal cuts the work short and lets it put things back, where it would have ended the process. */
async function interruptible<Result>(work: (signal: AbortSignal) => Promise<Result>) {
  const controller = new AbortController();
  const abort = () => controller.abort(new UsageError('Interrupted.', { code: 'REFUSED' }));

  for (const name of SIGNALS) process.on(name, abort);
  return work(controller.signal).finally(() => {
    for (const name of SIGNALS) process.off(name, abort);
  });
}

/** Puts advice in the words of where it is read. */
type Reword = (advice: string) => string;

const say = (line: string) => print(plain(line));

function refuse(output: string, reword: Reword, ...lines: string[]): false {
  console.error(
    plain(
      [output.trim() && indent(output.trimEnd()), ...lines.map(reword)].filter(Boolean).join('\n'),
    ),
  );
  return false;
}

function sayShortfall(status: Status): void {
  const shortfall = shortfallOf(status);
  if (shortfall) say(`${shortfall} \`partitur status ${status.run}\` says why.`);
}

function sayCautions(status: Status): void {
  sayShortfall(status);
  for (const [label, text] of cautions(status)) say(`${label}: ${indent(text).trimStart()}`);

  const undone = status.tasks.filter((task) => !isDone(task) && task.state !== 'cancelled');
  if (undone.length > 0) {
    say(`${undone.length} of its ${status.tasks.length} tasks are not completed.`);
  }
}

function sayPassedBy({ hooks, signing }: NonNullable<Landing['passedBy']>, reword: Reword): void {
  const rules = [hooks.length > 0 && `hooks (${listOf(hooks)})`, signing && 'signing'].filter(
    Boolean,
  );
  if (rules.length === 0) return;

  say(
    reword(
      `These commits did not go through your ${rules.join(' or ')}. Another time, \`partitur land --squash\` makes one that does.`,
    ),
  );
}

export async function land(options: LandOptions, reword: Reword = String): Promise<boolean> {
  const onCheck = (command: string) => say(`Checking what would land: ${command}`);
  const result = await interruptible((signal) => landRun({ ...options, onCheck, signal }));
  const { status } = result;

  switch (result.kind) {
    case 'nothing':
      say(`${status.branch} has nothing that your branch lacks.`);
      sayShortfall(status);
      return true;
    case 'red': {
      const { output, cannotRun, failing = [] } = result.check;
      return refuse(
        output,
        reword,
        failing.length > 0 ? `Failing: ${listOf(failing, 20)}` : '',
        `The check ${cannotRun ? 'cannot run' : 'fails'} on ${result.commit.slice(0, 8)}, so nothing was changed.`,
        cannotRun || result.commit === status.tip
          ? ''
          : `\`partitur continue --run ${status.run}\` gives the team your newer commits, to mend that.`,
        'To check with another command, pass --check COMMAND. To land anyway, pass --no-check.',
      );
    }
    case 'refused':
      return refuse(
        result.output,
        reword,
        'Git did not make the commit, so nothing was changed. If a hook objects to the message, pass --message TEXT.',
      );
    case 'landed': {
      const { into, commit, rewritten = [], passedBy } = result;
      say(`Landed ${status.branch} on ${into ?? 'the detached HEAD'} as ${commit.slice(0, 8)}.`);
      if (rewritten.length > 0)
        say(`After the check, your hooks changed ${listOf(rewritten, 10)}.`);
      if (passedBy) sayPassedBy(passedBy, reword);
      sayCautions(status);
      return true;
    }
  }
}

export async function pullRequest(
  options: PullRequestOptions,
  reword: Reword = String,
): Promise<boolean> {
  const result = await interruptible((signal) => openPullRequest({ ...options, signal }));
  const { branch, run, check_result } = result.status;

  if (result.kind === 'nothing') {
    say(`${branch} has nothing that ${result.base} lacks, so nothing was pushed.`);
    sayShortfall(result.status);
    return true;
  }
  if (result.kind === 'refused') {
    const isBehind = /\((fetch first|non-fast-forward)\)/.test(result.output);
    return refuse(
      result.output,
      reword,
      `Git did not push ${branch}.`,
      isBehind
        ? `The remote has commits there that the run lacks. Pull them into your branch, and \`partitur continue --run ${run}\` takes them in.`
        : '',
    );
  }

  const { remote, base, baseRemote, ownCommits, url } = result;
  say(`Pushed ${branch} to ${remote}.`);
  if (ownCommits > 0) {
    say(
      `That includes ${counted(ownCommits, 'commit')} of yours that ${baseRemote}/${base} does not have yet.`,
    );
  }
  if (check_result === 'red') say('The check fails on it.');
  sayCautions(result.status);

  if (result.kind !== 'pushed') say(`${result.kind === 'opened' ? 'Opened' : 'Updated'} ${url}`);
  else {
    const why = result.host
      ? `Neither gh nor glab is logged in to ${result.host}`
      : `The remote ${remote} is a folder`;
    say(
      url
        ? `${why}, so open the request into ${base} yourself:\n${url}`
        : reword(
            `${why}, so no request was opened. \`partitur land\` merges the work into your branch.`,
          ),
    );
    say(`Title: ${result.title}\nText:  ${result.file}`);
  }
  return true;
}
