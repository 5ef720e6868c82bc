-- Arithmetic and array stores, with next to no allocation.
local limit, composite, primes = 200000, {}, 0
for _ = 1, 20 do
  for n = 1, limit do composite[n] = false end
  for n = 2, limit do
    if not composite[n] then
      primes = primes + 1
      for multiple = n * n, limit, n do composite[multiple] = true end
    end
  end
end
return primes
