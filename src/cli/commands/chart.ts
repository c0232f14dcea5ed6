import { type Command, Option } from 'commander';
import { diagrams, listOf, loadProtocol, UsageError } from '../../index.ts';
import { withProtocolFlag } from '../flags.ts';
import { print, table } from '../output/text.ts';

const FORMATS = ['mermaid', 'svg', 'json'] as const;

interface ChartFlags {
  format: (typeof FORMATS)[number];
  protocol?: string;
}

export function addChartCommand(program: Command): void {
  withProtocolFlag(program.command('chart'))
    .description('print one of the statecharts that run, or list them')
    .argument('[name]', 'such as teammate, task or plan-gate')
    .addOption(new Option('--format <format>').choices(FORMATS).default('mermaid'))
    .action(async (name: string | undefined, { format, protocol }: ChartFlags) => {
      const charts = Object.values(
        await diagrams(protocol === undefined ? undefined : await loadProtocol(protocol)),
      );
      const names = charts.map((chart) => chart.name);

      if (name === undefined) {
        const entries = charts.map(({ name, description }) => ({ name, description }));
        const rows = [['CHART', 'WHAT IT DECIDES'], ...entries.map(Object.values)];
        return print(format === 'json' ? JSON.stringify(entries, null, 2) : table(rows));
      }

      const chart = charts[names.findIndex((known) => known.toLowerCase() === name.toLowerCase())];
      if (!chart) {
        throw new UsageError(`No chart is named "${name}". The charts: ${listOf(names)}.`);
      }

      const { svg, mermaid, ...outline } = chart;
      print({ svg, mermaid, json: JSON.stringify(outline, null, 2) }[format]);
    });
}
