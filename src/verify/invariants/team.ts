import { membersOf } from '../../../machines/approval/select.ts';
import { at, LEAD, listed, RUNTIME, USER } from '../../../machines/shared/addresses.ts';
import { all, find, noteOf, settingsOf } from '../../../machines/shared/select.ts';
import { isIn } from '../../../machines/shared/view.ts';
import { toolOf } from '../surroundings/model.ts';
import { anyOf, type Invariant } from './invariant.ts';
import { noticesOf, says, TOOLS, toolsStarted, turnOf } from './observe.ts';

export const teamInvariants: Invariant[] = [
  {
    name: 'guarantee 1: a teammate starts only under a granted approval that names it',
    step: (step) =>
      anyOf(noticesOf(step, 'teammate_spawned'), ({ from: name }) => {
        if (step.move.said?.by === USER) return false;

        const isApproved = all(step.before.world, 'approval').some(
          (approval) =>
            isIn(approval, 'granted') &&
            membersOf(approval.context).some((member) => member.name === name) &&
            !approval.context.spawned.includes(name),
        );

        // One reply can propose a team that `--team` covers, and start it.
        const isApprovedNow = noticesOf(step, 'approval_decided')?.some(
          ({ approval, decision }) => {
            const request = find(step.after.world, at.approval(approval))?.context;
            const names = request ? membersOf(request).map((member) => member.name) : [];
            return decision === 'granted' && names.includes(name);
          },
        );
        return !isApproved && !isApprovedNow && `${name} was started with no approval.`;
      }),
  },

  {
    name: 'guarantee 1: only the user approves a team, then or in advance',
    step: (step) =>
      anyOf(noticesOf(step, 'approval_decided'), ({ kind, decision, approval: id, from }) => {
        if (kind !== 'team' || decision !== 'granted') return false;
        if (from === USER || says(step, USER, 'approve', { id })) return false;

        const { world } = step.after;
        const promised = all(world, 'approval', listed.proposals).flatMap((approval) =>
          isIn(approval, 'granted')
            ? membersOf(approval.context).map(({ name }) => name)
            : approval.context.spawned,
        );
        return (
          promised.length > settingsOf(world).team && `${id} was granted, but not by the user.`
        );
      }),
  },

  {
    name: 'guarantee 2: names are distinct and not reserved, and nobody is left half joined',
    state({ world }) {
      const taken = [LEAD, USER, RUNTIME];

      return anyOf(all(world, 'teammate'), (teammate) => {
        const { name } = teammate.context;
        if (taken.includes(name.toLowerCase())) return `The name ${name} was not free.`;

        taken.push(name.toLowerCase());
        return !turnOf(world, name) && `${name} is on the team, but never joined it.`;
      });
    },
  },

  {
    name: 'guarantee 3: a tool works only for those whom it is offered to',
    step(step) {
      const misuse = (agent: string, name: string | undefined) => {
        if (name === undefined) return false;

        const turn = turnOf(step.before.world, agent);
        const isOffered = !turn || TOOLS.get(name)?.offeredTo.includes(turn.context.profile);
        return !isOffered && `${agent} used ${name}.`;
      };

      return (
        anyOf(toolsStarted(step), ({ effect }) => misuse(effect.agent, effect.name)) ||
        anyOf(
          step.commit.entries,
          ({ agent, entry }) =>
            entry.kind === 'result' && !entry.isError && misuse(agent, toolOf(entry.call)),
        )
      );
    },
  },

  {
    name: "guarantee 3: a teammate's workspace tools are those of its role",
    step: (step) =>
      anyOf(toolsStarted(step), ({ effect: { agent, name } }) => {
        const { world } = step.after;
        const role = find(world, at.teammate(agent))?.context.role;
        const tools = role && noteOf(world, 'role', role)?.tools;

        const isLimited = tools && TOOLS.get(name)?.effect !== 'query';
        return isLimited && !tools.includes(name) && `${agent} is a ${role} and used ${name}.`;
      }),
  },

  {
    name: 'guarantee 3: only the user stops the run, and no teammate silences the Lead',
    step({ commit, move: { said }, after }) {
      if (said === undefined || said.by === USER) return false;

      const isClosing = isIn(after.world.actor(at.lead), 'SHUTDOWN');
      return anyOf(commit.moves, ([address, event]) => {
        if (event === 'STOP_RUN') return `${said.by} stopped the run.`;

        const isSilenced = address === at.turn(LEAD) && event === 'STOP' && !isClosing;
        return isSilenced && said.by !== LEAD && `${said.by} silenced the Lead.`;
      });
    },
  },
];
