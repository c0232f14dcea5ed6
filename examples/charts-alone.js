// A chart is a plain XState machine. This needs no run, repository or key.
import { shutdownMachine } from 'partitur/machines';
import { createActor, SimulatedClock } from 'xstate';

const clock = new SimulatedClock();
const input = { id: 'req_1', teammate: 'alice', by: 'user', graceMs: 60_000 };
const request = createActor(shutdownMachine, { input, clock });

// A chart never acts. It emits what it wants done, and here that is only printed.
request.on('send', ({ to, event }) => console.log(`  sends ${event.type} to ${to}`));
request.start();

console.log('The user asks alice to stop.');
request.send({ type: 'OPEN', facts: null });

console.log('She says no, which only the Lead would have to accept.');
const caller = { agent: 'alice', replyTo: 'turn:alice', call: 'call_1' };
request.send({ type: 'RESPOND', approve: false, reason: 'Nearly done.', caller, facts: null });
console.log(`  the request is ${request.getSnapshot().value}`);

console.log('A minute passes.');
clock.increment(60_000);
console.log(`  the request is ${request.getSnapshot().value}`);
