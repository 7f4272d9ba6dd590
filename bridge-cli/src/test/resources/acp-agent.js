// A stand-in for an ACP agent on Windows. It follows the steps that stand after "> " in its task, and leaves evidence in its home.
const { spawn, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const readline = require('node:readline');

const inHome = name => path.join(process.env.USERPROFILE, name);
const pause = millis => new Promise(resolve => setTimeout(resolve, millis));
const send = message => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const startSelf = role => spawn(process.execPath, [__filename, role], { detached: true, stdio: 'ignore' });
const notePid = pid => fs.appendFileSync(inHome('pids'), `${pid}\n`);
let onAnswer;

const steps = {
  async ask(command) {
    const toolCall = { toolCallId: 'call', kind: 'execute', title: command, rawInput: { command } };
    const options = ['allow_once', 'reject_once'].map(kind => ({ optionId: kind, name: kind, kind }));
    send({ id: 'ask', method: 'session/request_permission', params: { sessionId: 'one', toolCall, options } });
    const { outcome } = await new Promise(resolve => (onAnswer = resolve));
    if (outcome.optionId === 'allow_once') fs.writeFileSync('ran', '');
  },
  orphan: () => new Promise(resolve => startSelf('parent').on('exit', resolve)),
  async await() {
    fs.writeFileSync(inHome('waiting'), '');
    while (!fs.existsSync(inHome('go'))) await pause(50);
  },
  intrude() {
    const { AGENT_BRIDGE_TASKS, ...env } = process.env;
    return `prune exited with ${spawnSync('agent-bridge prune', { shell: true, env }).status}`;
  },
};

async function follow(prompt) {
  let text = 'Done.';
  for (const step of prompt.split('\n').find(line => line.includes('> ')).split('> ').slice(1)) {
    const [name, ...subject] = step.trim().split(' ');
    text = (await steps[name](subject.join(' '))) || text;
  }
  const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } };
  send({ method: 'session/update', params: { sessionId: 'one', update } });
  return { stopReason: 'end_turn', usage: { inputTokens: 10, outputTokens: 2, totalTokens: 12 } };
}

function serve() {
  notePid(process.pid);
  fs.writeFileSync(inHome('arguments'), process.argv.slice(2).join('\n'));
  readline.createInterface({ input: process.stdin }).on('line', async line => {
    const { id, method, params, result } = JSON.parse(line);
    if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
    else if (method === 'session/new') send({ id, result: { sessionId: 'one' } });
    else if (method === 'session/prompt') send({ id, result: await follow(params.prompt[0].text) });
    else if (!method) onAnswer(result);
    else if (id !== undefined) send({ id, result: {} });
  });
}

if (process.argv.includes('--version')) console.log('0.72.0');
else if (process.argv.includes('--help')) console.log('--acp --approval-mode');
else if (process.argv[2] === 'orphan') setInterval(() => {}, 1000);
else if (process.argv[2] === 'parent') {
  notePid(startSelf('orphan').pid);
  pause(2000).then(() => process.exit());
} else serve();
