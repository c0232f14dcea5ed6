// Changes a chart, and model-checks the change against a rule of our own. This needs no key.
import { approvalMachine } from 'partitur/machines';
import { scenarios, verify, withChart } from 'partitur/testing';

// Our rule: `--team` may approve readers in advance, but only a person approves a writer.
/** @type {import('partitur/testing').Invariant} */
const writersNeedAPerson = {
  name: 'only a person approves a writer',
  step({ commit: { notices = [] } }) {
    // An approval in advance is asked for and granted in one commit.
    const asked = notices.find((notice) => notice.type === 'approval_requested');
    const decided = notices.find((notice) => notice.type === 'approval_decided');
    if (asked?.kind !== 'team' || decided?.decision !== 'granted') return;

    const writer = asked.members.find(({ readOnly }) => !readOnly);
    return writer && `${writer.name} may write, and no person agreed.`;
  },
};

// Our change: one guard asks for more.
const stricter = approvalMachine.provide({
  guards: {
    isCoveredInAdvance: ({ context: { scope }, event }) =>
      scope.kind === 'team' &&
      scope.members.length <= event.facts.headcountLeft &&
      scope.members.every(({ readOnly }) => readOnly),
  },
});

// The built-in scenario in which the Lead asks for a team, as if run with `--team 2`.
const claimWithTeam = scenarios
  .filter(({ name }) => name === 'claim')
  .map((claim) => ({ ...claim, settings: { ...claim.settings, team: 2 }, disturbances: 1 }));

/**
 * @param {string} title
 * @param {ReturnType<typeof withChart>} [protocol]
 */
async function check(title, protocol) {
  const report = await verify({
    protocol,
    scenarios: claimWithTeam,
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
