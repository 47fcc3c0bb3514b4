"""Every sentence that states a finding or gives advice, once. The engine gives the figures."""
