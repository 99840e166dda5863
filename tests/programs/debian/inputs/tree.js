// Old enough JavaScript for every engine.
/* global print */
var say = typeof print === "function" ? print : console.log;
function tree(depth) { return depth ? { left: tree(depth - 1), right: tree(depth - 1) } : {}; }
function size(node) { return node.left ? 1 + size(node.left) + size(node.right) : 1; }
say(size(JSON.parse(JSON.stringify(tree(8)))));
say("the quick brown fox".replace(/\b(\w)/g, function (c) { return c.toUpperCase(); }));
say([5, 3, 8, 1].sort().map(Math.sqrt).join(" "));
try { null.field; } catch (error) { say(error.name); }
