// The drift replay's independent check for TypeScript and JavaScript, by TypeScript's own parser.
// Each line of input is [path, text]; each line of output has that file's syntax trees by symbol.
const ts = require("typescript");

function dump(node) {
  if (ts.isParenthesizedExpression(node)) return dump(node.expression);
  if (ts.isParenthesizedTypeNode(node)) return dump(node.type);
  const children = [];
  node.forEachChild((child) => void children.push(dump(child)));
  const text = ts.isJsxText(node) ? node.text.split(/\s+/).join(" ").trim() : node.text;
  const own = [node.kind, text, node.operator, node.token, node.flags & ts.NodeFlags.BlockScoped];
  return `${JSON.stringify(own)}(${children})`;
}

function definitions(path, text) {
  const found = {};
  const add = (symbol, node) => (found[symbol] = (found[symbol] ?? "") + dump(node));
  for (const node of ts.createSourceFile(path, text, ts.ScriptTarget.Latest).statements) {
    const declarations = ts.isVariableStatement(node) ? node.declarationList.declarations : [node];
    const name = declarations.length === 1 && declarations[0].name;
    const isImport = declarations[0].initializer && /^require\(/.test(text.slice(declarations[0].initializer.pos).trim());
    if (!name || !ts.isIdentifier(name) || isImport) continue;
    add(name.text, node);
    for (const member of ts.isClassDeclaration(node) ? node.members : []) {
      if (ts.isMethodDeclaration(member) && member.name.text) add(`${name.text}.${member.name.text}`, member);
    }
  }
  return found;
}

require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(definitions(...JSON.parse(line)))));
