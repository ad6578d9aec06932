update("posterior", 1, mu, tau^2, y, s)
show("weight.data", tau^2 / (tau^2 + s^2))
