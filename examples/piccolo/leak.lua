-- A server that closes each session, but forgets to unsubscribe it.
subscribers = {}
sessions = {}

local function open(id)
  local session = { id = id, history = {} }
  sessions[id] = session
  subscribers[#subscribers + 1] = function(event) session.last_event = event end
  return session
end

local function close(session)
  sessions[session.id] = nil
end

for id = 1, 20000 do
  local session = open(id)
  for request = 1, 200 do
    session.history[request % 4 + 1] = { path = "/item/" .. request }
  end
  close(session)
end
print(#subscribers .. " subscribers")
