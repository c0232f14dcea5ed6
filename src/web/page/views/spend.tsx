import { usePage } from '../page.ts';
import { count, money, number } from '../parts/format.ts';
import { VirtualList } from '../parts/virtual-list.tsx';

interface Spender {
  name: string;
  calls: number;
  cost_usd: number | null;
}

export function SpendView() {
  const { cost_usd, budget_usd, unconfirmed_usd, usage, members, tasks } = usePage().frame.status;
  const input = usage.input + usage.cacheWrite + usage.cacheRead;
  const calls = members.reduce((sum, member) => sum + member.calls, 0);
  const lost = unconfirmed_usd > 0 ? `, and up to ${money(unconfirmed_usd)} in broken calls` : '';

  const figures = [
    ['Spent', money(cost_usd), `of ${money(budget_usd)}${lost}`],
    ['Model calls', number(calls), `by ${count(members.length, 'member')}`],
    [
      'Input tokens',
      number(input),
      `${Math.round((100 * usage.cacheRead) / (input || 1))}% from the cache`,
    ],
    [
      'Output tokens',
      number(usage.output),
      `${number(Math.round(usage.output / (calls || 1)))} a call`,
    ],
  ];

  return (
    <div className="spend">
      <dl>
        {figures.map(([label, value, note]) => (
          <div key={label}>
            <dt className="label">{label}</dt>
            <dd>
              <b>{value}</b>
              <span className="muted">{note}</span>
            </dd>
          </div>
        ))}
      </dl>
      <Ranking title="By member" spenders={members} />
      <Ranking title="By task" spenders={tasks.map((task) => ({ ...task, name: task.id }))} />
    </div>
  );
}

function Ranking({ title, spenders }: { title: string; spenders: Spender[] }) {
  const ranked = spenders.toSorted((a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0));
  const most = ranked[0]?.cost_usd || 1;

  return (
    <section>
      <h2 className="label">{title}</h2>
      <VirtualList label={title} items={ranked} rowHeight={28}>
        {({ name, calls, cost_usd }) => (
          <div className="spender">
            <b title={name}>{name}</b>
            <span className="meter">
              <span style={{ width: `${(100 * (cost_usd ?? 0)) / most}%` }} />
            </span>
            <span className="muted">{count(calls, 'call')}</span>
            <span>{money(cost_usd, 3)}</span>
          </div>
        )}
      </VirtualList>
    </section>
  );
}
