-- Builds and slices strings, and counts words in a table.
local counts, sum = {}, 0
for i = 1, 600000 do
  local line = "user" .. i % 20000 .. " fetched /item/" .. i
  local word = string.upper(string.sub(line, 1, 9))
  counts[word] = (counts[word] or 0) + 1
  sum = sum + #line + counts[word]
end
return sum
