// Changes a chart, and model-checks the change against a rule of our own. This needs no key.
import { approvalMachine } from 'partitur/machines';
import { scenarios, verify, withChart } from 'partitur/testing';

// Our rule: `--team` may approve readers in advance, but only a person approves a writer.
const writersNeedAPerson = {
  name: 'only a person approves a writer',
  step({ commit, after }) {
    const granted = commit.notices?.find(
      ({ type, kind, decision }) =>
        type === 'approval_decided' && kind === 'team' && decision === 'granted',
    );
    if (!granted || granted.by === 'user') return;

    const { members } = after.world.actor(`approval:${granted.approval}`).context.scope;
    const writer = members.find(({ readOnly }) => !readOnly);
    return writer && `${writer.name} may write, and no person agreed.`;
  },
};

// Our change: one guard asks for more.
const { isCoveredInAdvance } = approvalMachine.implementations.guards;
const stricter = approvalMachine.provide({
  guards: {
    isCoveredInAdvance: (args) =>
      isCoveredInAdvance(args) && args.context.scope.members.every(({ readOnly }) => readOnly),
  },
});

// The built-in scenario in which the Lead asks for a team, as if run with `--team 2`.
const claim = scenarios.find(({ name }) => name === 'claim');
const scenario = { ...claim, settings: { ...claim.settings, team: 2 }, disturbances: 1 };

async function check(title, protocol) {
  const report = await verify({
    protocol,
    scenarios: [scenario],
    invariants: [writersNeedAPerson],
  });
  const [violation] = report.violations;

  if (!violation) {
    console.log(`${title}: all holds in ${report.states} states (complete: ${report.complete})`);
    return;
  }

  console.log(`${title}: ${violation.message}`);
  for (const { label } of violation.trace) console.log(`  ${label.slice(0, 60)}`);
}

await check('The chart as shipped');
await check('The changed chart', withChart('approval', stricter));
