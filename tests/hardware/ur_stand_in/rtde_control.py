import ur_robot

RTDEControlInterface = ur_robot.Control
