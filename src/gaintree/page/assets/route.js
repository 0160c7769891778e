// Sends one case down the tree, as tree/traversal.py does. `values` maps a column to a number, to a
// level's index, or to NaN for a blank.

function branchOf(tree, node, value) {
  if (Number.isNaN(value)) return tree.missing[node];
  for (let branch = 0; branch < tree.nChildren[node]; branch++) {
    const child = tree.firstChild[node] + branch;
    const inRange = Number(tree.low[child]) < value && value <= Number(tree.high[child]);
    if (inRange || tree.levels[child].includes(value)) return branch;
  }
  return tree.other[node];
}

function route(tree, values) {
  const outputs = tree.outputs[0].map(() => 0);
  const visited = [];
  const ends = [];
  const waiting = [[0, 1]];
  while (waiting.length) {
    const [node, part] = waiting.pop();
    const first = tree.firstChild[node];
    const branch = tree.nChildren[node] ? branchOf(tree, node, values.get(tree.column[node])) : null;
    visited.push(node);
    if (branch === tree.blend) {
      for (let child = first + tree.nChildren[node] - 1; child >= first; child--) {
        waiting.push([child, part * tree.share[child]]);
      }
    } else if (branch !== null && branch >= 0) {
      waiting.push([first + branch, part]);
    } else {
      ends.push([part, node]);
      tree.outputs[node].forEach((p, label) => (outputs[label] += part * p));
    }
  }
  const heaviestFirst = ends.sort(([a], [b]) => b - a).map(([, node]) => node);
  const prediction = tree.decisions[heaviestFirst[0]] ?? decide(tree, outputs);
  return { outputs, prediction, visited, ends: heaviestFirst };
}

// The class of least expected cost. A tie goes to the earlier class.
function decide({ costs, tie }, probabilities) {
  const expected = probabilities.map((own, label) =>
    costs ? probabilities.reduce((sum, p, actual) => sum + p * costs[actual][label], 0) : -own,
  );
  const least = Math.min(...expected);
  return expected.findIndex((cost) => cost <= least + tie);
}
