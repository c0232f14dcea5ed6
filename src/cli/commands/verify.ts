import type { Command } from 'commander';
import { changedCharts, loadProtocol } from '../../index.ts';
import type { ScenarioReport, VerifyReport, Violation } from '../../testing/index.ts';
import { withProtocolFlag } from '../flags.ts';
import { indent, jsonText, paint, plain, print } from '../output/text.ts';

interface VerifyFlags {
  scenario?: string[];
  forceGuard?: string;
  protocol?: string;
  json?: boolean;
}

function counts({ states, transitions, complete }: Omit<VerifyReport, 'scenarios'>): string {
  const count = (amount: number) => amount.toLocaleString('en-US');
  const extent = complete ? paint('green', 'complete') : paint('red', 'incomplete');

  return `${count(states)} states, ${count(transitions)} transitions, ${extent}`;
}

function violationText({ invariant, message, forcedGuard, trace }: Violation): string {
  const steps = trace.flatMap(({ label, wasForced, actor, threw }, position) => [
    `${String(position + 1).padStart(3)}. ${label}`,
    ...(wasForced ? [`     The forced guard changes what ${actor} does.`] : []),
    ...(threw ? ['     This input throws.'] : []),
  ]);
  const forced = forcedGuard ? [`The guard ${forcedGuard} was forced to pass.`] : [];

  const lines = [message, ...forced, ...steps].map(plain);
  return [paint('red', `Violated: ${invariant}`), ...lines].join('\n');
}

function printScenario(report: ScenarioReport): void {
  print(`${paint('bold', report.name)}: ${counts(report)}`);
  print(paint('dim', indent(report.bounds.join('\n'))));
  for (const violation of report.violations) print(indent(violationText(violation)));
}

function summaryOf(report: VerifyReport): string {
  const { length } = report.violations;
  return `\nIn all: ${counts(report)}, ${length || 'no'} violation${length === 1 ? '' : 's'}.`;
}

export function addVerifyCommand(program: Command): void {
  withProtocolFlag(program.command('verify'))
    .description("Model-check the team's protocol.")
    .option(
      '--scenario <name...>',
      'Check only these: claim, mail, plan, shutdown, permission, host, merge or crash.',
    )
    .option('--force-guard <chart.guard>', 'Let one guard always pass, to see what it prevents.')
    .option('--json', 'Print one JSON object.')
    .action(async ({ scenario, forceGuard, protocol: file, json }: VerifyFlags) => {
      const { verify, withGuardForced } = await import('../../testing/index.ts');
      const protocol = file === undefined ? undefined : await loadProtocol(file);

      const report = await verify({
        scenarios: scenario,
        protocol: forceGuard === undefined ? protocol : withGuardForced(forceGuard, protocol),
        onScenario: json ? undefined : printScenario,
      });

      // With these, `ui --trace` can draw the charts that a counterexample went through.
      const charts = protocol && (await changedCharts(protocol));
      print(json ? jsonText({ ...report, charts }) : summaryOf(report));
      if (!report.complete) process.exitCode = 1;
    });
}
