profile: laptop
