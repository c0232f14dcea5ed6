import { protocol } from '../../machines/protocol.ts';
import type { Diagram } from './diagrams.ts';
import { graphOf, type LayOut } from './graph.ts';
import { mermaidOf } from './mermaid.ts';
import { outlineOf } from './read-machine.ts';
import { sketchOf } from './sketch.ts';
import { svgOf } from './svg.ts';

/** Runs in the build, which brings the layout engine. The package ships only the result. */
export async function drawCharts(layOut: LayOut): Promise<Record<string, Diagram>> {
  const drawn: Record<string, Diagram> = {};

  for (const [name, { machine }] of Object.entries(protocol.charts)) {
    const outline = outlineOf(name, machine);
    const sketch = sketchOf(outline);
    const layout = await layOut(graphOf(sketch));

    drawn[name] = { ...outline, svg: svgOf(sketch, layout), mermaid: mermaidOf(outline) };
  }
  return drawn;
}
