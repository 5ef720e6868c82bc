-- A scheduler with 2,000 short-lived generators at a time.
local function generate(seed)
  for step = 1, 4 do coroutine.yield({ seed, step }) end
end

local tasks, sum = {}, 0
for turn = 1, 600000 do
  local slot = turn % 2000 + 1
  local task = tasks[slot] or coroutine.create(generate)
  local _, item = coroutine.resume(task, turn)
  if item then sum = sum + item[1] + item[2] end
  tasks[slot] = item and task or false
end
return sum
