import { readFile } from 'node:fs/promises';
import type { ChartName } from '../../machines/shared/charts.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { packagePath } from '../package-root.ts';
import type { drawToDepth } from './draw.ts';
import type { Diagram, Outline } from './outline.ts';

export type Diagrams = Record<ChartName, Diagram> & Record<string, Diagram>;

async function builtIn(): Promise<Diagrams> {
  return JSON.parse(await readFile(packagePath('dist', 'diagrams.json'), 'utf8'));
}

/** The outlines of the charts that a protocol adds, or gives another shape. */
export async function changedCharts(protocol: ProtocolDefinition): Promise<Outline[]> {
  const [{ outlinesOf }, known] = await Promise.all([import('./draw.ts'), builtIn()]);

  return outlinesOf(protocol).filter((outline) => {
    const { svg: _svg, folded: _folded, mermaid: _mermaid, ...same } = known[outline.name] ?? {};
    return JSON.stringify(same) !== JSON.stringify(outline);
  });
}

/** Draws outlines that `changedCharts` gave, wherever they were kept meanwhile. */
export async function drawCharts(outlines: unknown): Promise<Record<string, Diagram>> {
  const [{ draw }, { outlinesSchema }] = await Promise.all([
    import('./draw.ts'),
    import('./outline-schema.ts'),
  ]);
  const drawn = await Promise.all(outlinesSchema.parse(outlines).map((outline) => draw(outline)));

  return Object.fromEntries(drawn.map((diagram) => [diagram.name, diagram]));
}

/** @internal Its types would need those of the layout engine. */
export async function foldedChart(...request: Parameters<typeof drawToDepth>): Promise<string> {
  return (await import('./draw.ts')).drawToDepth(...request);
}

/**
 * Every chart of a protocol by name, as an outline, an SVG and Mermaid. By default, the built-in one.
 *
 * @example
 * const { task } = await diagrams();
 * await writeFile('task.svg', task.svg);
 */
export async function diagrams(protocol?: ProtocolDefinition): Promise<Diagrams> {
  const changed = protocol && (await drawCharts(await changedCharts(protocol)));
  return { ...(await builtIn()), ...changed };
}
