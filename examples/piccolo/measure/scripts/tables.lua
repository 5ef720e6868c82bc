-- Binary trees of tables: one that stays, and many that do not.
local function build(depth)
  if depth == 0 then return {} end
  return { build(depth - 1), build(depth - 1) }
end

local function count(tree)
  if tree[1] then return 1 + count(tree[1]) + count(tree[2]) end
  return 1
end

local kept, sum = build(16), 0
for depth = 4, 12, 4 do
  for _ = 1, 1 << (18 - depth) do sum = sum + count(build(depth)) end
end
return sum + count(kept)
