-- Pipelines of closures, of which the last 50,000 stay alive.
local function adder(n) return function(x) return x + n end end
local function compose(f, g) return function(x) return g(f(x)) end end

local recent, sum = {}, 0
for i = 1, 600000 do
  local pipeline = compose(adder(i), adder(1))
  recent[i % 50000 + 1] = pipeline
  sum = sum + pipeline(i)
end
return sum
