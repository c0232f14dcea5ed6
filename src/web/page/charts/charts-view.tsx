import { chartOf } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { Empty } from '../parts/controls.tsx';
import { ActorChart } from './actor-chart.tsx';
import { SequenceDiagram } from './sequence-diagram.tsx';
import { Strip } from './strip.tsx';
import { TeamDiagram } from './team-diagram.tsx';

const DIAGRAMS = { Team: TeamDiagram, Sequence: SequenceDiagram, Chart: ShownChart };

export function ChartsView() {
  const Diagram = DIAGRAMS[usePage().diagram];

  return (
    <>
      <Strip />
      <Diagram />
    </>
  );
}

function ShownChart() {
  const { charts, address } = usePage();
  const chart = charts[chartOf(address)];
  return chart ? <ActorChart chart={chart} /> : <Empty>This actor has no chart.</Empty>;
}
