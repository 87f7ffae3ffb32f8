import ur_robot

RTDEReceiveInterface = ur_robot.Receive
